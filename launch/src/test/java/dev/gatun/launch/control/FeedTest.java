package dev.gatun.launch.control;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FeedTest {
    @Test
    void anOrphanGetsExactlyWhatItLacksAndNothingIsKeptForLonger() throws ProtocolException {
        int orphan = Tree.FAN_OUT + 1;
        int slow = orphan + 1;
        List<Integer> sentToOrphan = new ArrayList<>();
        Feed feed = new Feed(slow + 1, (rank, frames) -> {
            assertThat(rank).isEqualTo(orphan);
            for (int at = 0; at < frames.limit(); at++) {
                sentToOrphan.add((int) frames.get(at));
            }
        });
        feed.add(orphan);
        feed.add(slow);
        for (byte frame = 0; frame < 5; frame++) {
            feed.publish(ByteBuffer.wrap(new byte[] {frame}));
            if (frame < 3) {
                feed.deliver();
            }
        }
        feed.adopt(orphan, 2);
        feed.noteHeard(slow, 1);
        feed.deliver();
        assertThat(sentToOrphan).containsExactly(2, 3, 4);
        assertThat(feed.keptFrames()).isEqualTo(4);

        feed.remove(slow);
        feed.deliver();
        assertThat(feed.keptFrames()).isZero();
    }

    @Test
    void everyRankBeyondTheHubsOwnIsTheChildOfItsParentAlone() {
        int size = 700;
        List<Integer> children = new ArrayList<>();
        for (int rank = 0; rank < size; rank++) {
            for (int child : Tree.children(rank, size).stream().toArray()) {
                assertThat(Tree.parent(child)).isEqualTo(rank);
                children.add(child);
            }
        }
        assertThat(children).hasSize(size - 1 - Tree.FAN_OUT).allMatch(Tree::hasParent);
    }

    @Test
    void anySetOfAddresseesSurvivesAndAStridedOneIsShort() throws ProtocolException {
        Random random = new Random(4);
        for (int trial = 0; trial < 1000; trial++) {
            BitSet ranks = BitSet.valueOf(new long[] {random.nextLong() >>> random.nextInt(64)});
            assertThat(RankRanges.decode(RankRanges.encode(ranks), 64)).isEqualTo(ranks);
        }
        BitSet column = new BitSet();
        for (int rank = 5; rank < 10_000; rank += 100) {
            column.set(rank);
        }
        assertThat(RankRanges.encode(column)).hasSize(12);
    }
}
