package dev.gatun.launch.control;

import dev.gatun.transport.GatunException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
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
    }

    private final int size;
    private final Outbox outbox;
    private final BitSet arrived = new BitSet();
    private final BitSet present = new BitSet();
    private final List<Queue<byte[]>> contributions = new ArrayList<>();
    /** The ranks that have contributed to the oldest unfinished exchange. */
    private final BitSet contributed = new BitSet();

    private int deserter = Frame.NO_RANK;
    private @Nullable ByteBuffer failure;

    Roster(int size, Outbox outbox) {
        this.size = size;
        this.outbox = outbox;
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
        if (failure != null) {
            outbox.send(rank, failure);
        }
    }

    /** Acts on a frame from a rank that is present. */
    void receive(int rank, Frame frame) throws ProtocolException {
        switch (frame.type) {
            case CONTRIBUTE -> contribute(rank, frame.part(0));
            case TELL -> tell(rank, ByteBuffer.wrap(frame.part(0)).asIntBuffer(), frame.part(1));
            case ABORT -> fail(rank, frame.text());
            case LEAVE -> {
                present.clear(rank);
                noteDesertion();
            }
            default -> throw frame.unexpected();
        }
    }

    void lose(int rank, String reason) {
        present.clear(rank);
        fail(rank, reason);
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

    /** Rank 0 comes last: it may host the hub, and exit as soon as it hears. */
    private void send(BitSet ranks, ByteBuffer frame) {
        for (int rank = ranks.previousSetBit(size); rank >= 0; rank = ranks.previousSetBit(rank - 1)) {
            if (present.get(rank)) {
                outbox.send(rank, frame);
            }
        }
    }

    private void tell(int source, IntBuffer ranks, byte[] notice) throws ProtocolException {
        ByteBuffer frame = Frame.of(Frame.Type.NOTICE, source, notice).encode(Frame.MAX_BYTES_TO_RANK);
        while (ranks.hasRemaining()) {
            int rank = ranks.get();
            if (rank < 0 || rank >= size) {
                throw new ProtocolException("a notice is addressed to rank " + rank);
            }
            if (present.get(rank)) {
                outbox.send(rank, frame);
            }
        }
    }

    private void contribute(int rank, byte[] part) {
        if (failure != null) {
            return;
        }
        if (deserter != Frame.NO_RANK) {
            outbox.send(rank, deserted());
            return;
        }
        contributions.get(rank).add(part);
        contributed.set(rank);
        if (contributed.nextClearBit(0) == size) {
            finishExchange();
        }
    }

    private void finishExchange() {
        List<byte[]> parts = new ArrayList<>(size);
        for (int rank = 0; rank < size; rank++) {
            parts.add(contributions.get(rank).remove());
            contributed.set(rank, !contributions.get(rank).isEmpty());
        }
        try {
            broadcast(new Frame(Frame.Type.GATHERED, Frame.NO_RANK, parts));
        } catch (GatunException tooLarge) {
            fail(Frame.NO_RANK, String.valueOf(tooLarge.getMessage()));
        }
        noteDesertion();
    }

    private void noteDesertion() {
        if (deserter != Frame.NO_RANK) {
            return;
        }
        BitSet goneForGood = (BitSet) arrived.clone();
        goneForGood.andNot(present);
        goneForGood.andNot(contributed);
        if (!goneForGood.isEmpty()) {
            deserter = goneForGood.nextSetBit(0);
            send(contributed, deserted());
        }
    }

    private ByteBuffer deserted() {
        return Frame.of(Frame.Type.DESERTED, deserter).encode(Frame.MAX_BYTES_TO_RANK);
    }
}
