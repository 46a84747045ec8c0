package dev.gatun.collectives;

import dev.gatun.transport.Exchange;
import dev.gatun.transport.Span;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Lets some ranks of a communicator set up a channel without the rest. Their records go up a binomial tree, each
 * behind its length, and all of them come down it.
 */
final class MemberExchange implements Exchange {
    private static final long TAG = -2;

    private final PointToPoint parent;
    private final int[] members;
    private final int self;

    /** {@code members} are ranks of {@code parent}, of which this rank is at index {@code self}. */
    MemberExchange(PointToPoint parent, int[] members, int self) {
        this.parent = parent;
        this.members = members;
        this.self = self;
    }

    @Override
    public List<byte[]> allgather(byte[] mine) {
        parent.channel.enter();
        byte[] records = ByteBuffer.allocate(Integer.BYTES + mine.length)
                .putInt(mine.length)
                .put(mine)
                .array();
        int subtree = self == 0 ? members.length : Math.min(Integer.lowestOneBit(self), members.length - self);
        for (int child = 1; child < subtree; child *= 2) {
            byte[] more = receive(self + child);
            records = ByteBuffer.allocate(records.length + more.length)
                    .put(records)
                    .put(more)
                    .array();
        }
        if (self > 0) {
            send(records, self - Integer.lowestOneBit(self));
            records = receive(self - Integer.lowestOneBit(self));
        }
        for (int child = Integer.highestOneBit(subtree - 1); child > 0; child /= 2) {
            send(records, self + child);
        }
        // The caller may next wait on something that does not poll this channel.
        parent.channel.flush();
        List<byte[]> all = new ArrayList<>();
        for (ByteBuffer in = ByteBuffer.wrap(records); in.hasRemaining(); in.get(all.getLast())) {
            all.add(new byte[in.getInt()]);
        }
        return all;
    }

    private void send(byte[] bytes, int member) {
        parent.complete(parent.mailbox.send(Span.of(MemorySegment.ofArray(bytes)), members[member], TAG, 0, 0));
    }

    private byte[] receive(int member) {
        byte[] bytes = new byte
                [Math.toIntExact(
                        parent.mailbox.awaitEnvelope(members[member], TAG).length())];
        parent.complete(parent.mailbox.receive(Span.of(MemorySegment.ofArray(bytes)), members[member], TAG));
        return bytes;
    }
}
