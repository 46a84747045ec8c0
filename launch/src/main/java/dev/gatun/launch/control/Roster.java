package dev.gatun.launch.control;

import dev.gatun.transport.GatunException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** The hub's rules, apart from sockets and clocks: who is in the job, its exchanges, and its first failure. */
final class Roster {
    interface Outbox {
        void send(int rank, ByteBuffer frame);

        /** Rank 0 comes last: it may host the hub, and exit as soon as it hears. */
        default void sendAll(BitSet ranks, ByteBuffer frame) {
            for (int rank = ranks.length() - 1; rank >= 0; rank = ranks.previousSetBit(rank - 1)) {
                send(rank, frame);
            }
        }
    }

    private final int size;
    private final Outbox outbox;
    private final Feed feed;
    private final BitSet arrived = new BitSet();
    private final BitSet present = new BitSet();
    private final BitSet gone = new BitSet();
    private final List<Queue<byte[]>> contributions = new ArrayList<>();
    /** The ranks that have contributed to the oldest unfinished exchange. */
    private final BitSet contributed = new BitSet();

    private boolean deserted;
    private @Nullable ByteBuffer failure;

    Roster(int size, Outbox outbox) {
        this.size = size;
        this.outbox = outbox;
        this.feed = new Feed(size, outbox);
        for (int rank = 0; rank < size; rank++) {
            contributions.add(new ArrayDeque<>(1));
        }
    }

    boolean hasArrived(int rank) {
        return arrived.get(rank);
    }

    boolean isPresent(int rank) {
        return present.get(rank);
    }

    boolean isEmpty() {
        return present.isEmpty();
    }

    boolean hasFailed() {
        return failure != null;
    }

    boolean isComplete() {
        return arrived.nextClearBit(0) == size;
    }

    BitSet missing() {
        BitSet missing = (BitSet) arrived.clone();
        missing.flip(0, size);
        return missing;
    }

    void arrive(int rank) {
        arrived.set(rank);
        present.set(rank);
        feed.add(rank);
        if (failure != null) {
            outbox.send(rank, failure);
        }
    }

    /** Acts on a frame from a rank that is present. */
    void receive(int rank, Frame frame) throws ProtocolException {
        switch (frame.type) {
            case CONTRIBUTE -> contribute(rank, frame.part(0));
            case TELL -> tell(rank, frame.part(0), frame.part(1));
            case HEARD -> feed.noteHeard(rank, frame.number);
            case ORPHANED -> feed.adopt(rank, frame.number);
            case OFFER ->
                send(
                        Tree.callers(rank, size),
                        new Frame(frame.type, rank, frame.parts).encode(Frame.MAX_BYTES_TO_RANK));
            case ABORT -> fail(rank, frame.text());
            case LEAVE -> {
                remove(rank);
                noteDesertion();
            }
            default -> throw frame.unexpected();
        }
    }

    void lose(int rank, String reason) {
        remove(rank);
        fail(rank, reason);
    }

    private void remove(int rank) {
        present.clear(rank);
        gone.set(rank);
        feed.remove(rank);
    }

    /** Tells every rank, now or when it arrives, unless the job has already failed. */
    void fail(int culprit, String reason) {
        if (failure == null) {
            failure = Frame.of(Frame.Type.FAILED, culprit, reason).encode(Frame.MAX_BYTES_TO_RANK);
            send(present, failure);
        }
    }

    void broadcast(Frame frame) {
        send(present, frame.encode(Frame.MAX_BYTES_TO_RANK));
    }

    /** Sends what the feed has gained. */
    void deliver() {
        feed.deliver();
    }

    private void send(BitSet ranks, ByteBuffer frame) {
        // What was published earlier goes first.
        feed.deliver();
        BitSet reachable = (BitSet) ranks.clone();
        reachable.and(present);
        outbox.sendAll(reachable, frame);
    }

    /** Goes through the feed if that costs the hub less, as when each rank of a large job tells the rest. */
    private void tell(int source, byte[] addressees, byte[] text) throws ProtocolException {
        BitSet ranks = RankRanges.decode(addressees, size);
        ByteBuffer notice = Frame.of(Frame.Type.NOTICE, source, text).encode(Frame.MAX_BYTES_TO_RANK);
        ByteBuffer bulletin =
                Frame.of(Frame.Type.BULLETIN, source, addressees, text).encode(Frame.MAX_BYTES_TO_RANK);
        if ((long) Tree.FAN_OUT * bulletin.remaining() < (long) ranks.cardinality() * notice.remaining()) {
            feed.publish(bulletin);
        } else {
            send(ranks, notice);
        }
    }

    private void contribute(int rank, byte[] part) {
        if (failure != null || deserted) {
            return;
        }
        contributions.get(rank).add(part);
        contributed.set(rank);
        if (contributed.nextClearBit(0) == size) {
            finishExchange();
        }
        noteDesertion();
    }

    private void finishExchange() {
        List<byte[]> parts = new ArrayList<>(size);
        for (int rank = 0; rank < size; rank++) {
            parts.add(contributions.get(rank).remove());
            contributed.set(rank, !contributions.get(rank).isEmpty());
        }
        try {
            feed.publish(new Frame(Frame.Type.GATHERED, Frame.NO_RANK, parts).encode(Frame.MAX_BYTES_TO_RANK));
        } catch (GatunException tooLarge) {
            fail(Frame.NO_RANK, String.valueOf(tooLarge.getMessage()));
        }
    }

    /** Ends all exchanges once one is under way that a rank has left without contributing to. */
    private void noteDesertion() {
        if (deserted || contributed.isEmpty()) {
            return;
        }
        BitSet goneForGood = (BitSet) gone.clone();
        goneForGood.andNot(contributed);
        if (!goneForGood.isEmpty()) {
            deserted = true;
            feed.publish(
                    Frame.of(Frame.Type.DESERTED, goneForGood.nextSetBit(0)).encode(Frame.MAX_BYTES_TO_RANK));
        }
    }
}
