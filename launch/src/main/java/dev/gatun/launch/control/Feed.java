package dev.gatun.launch.control;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * The one sequence of frames that the hub has for all ranks. The hub writes it to a few, and their {@link Relay}s pass
 * it down the {@link Tree}. A frame is kept until the ranks below have it, since one that loses its parent asks for the
 * rest.
 */
final class Feed {
    private static final int MAX_BATCH_BYTES = 64 << 10;

    private final Roster.Outbox outbox;
    private final BitSet direct = new BitSet();
    private final BitSet relayed = new BitSet();
    private final List<ByteBuffer> kept = new ArrayList<>();

    // Positions count frames and may wrap around, so only their differences mean anything.
    private final int[] heard;
    private int firstKept;
    private int delivered;

    Feed(int size, Roster.Outbox outbox) {
        this.outbox = outbox;
        this.heard = new int[size];
    }

    void add(int rank) {
        (Tree.hasParent(rank) ? relayed : direct).set(rank);
    }

    void remove(int rank) {
        direct.clear(rank);
        relayed.clear(rank);
    }

    /** Appends a frame, which leaves at the next {@link #deliver}. */
    void publish(ByteBuffer frame) {
        kept.add(frame);
    }

    void noteHeard(int rank, int position) throws ProtocolException {
        if (!relayed.get(rank) || position - heard[rank] < 0 || delivered - position < 0 || position - firstKept < 0) {
            throw new ProtocolException("it cannot have been relayed " + position + " frames");
        }
        heard[rank] = position;
    }

    /** From now on the hub itself serves a rank that has heard the frames before {@code position}. */
    void adopt(int rank, int position) throws ProtocolException {
        noteHeard(rank, position);
        relayed.clear(rank);
        direct.set(rank);
        for (ByteBuffer frame : kept.subList(position - firstKept, delivered - firstKept)) {
            outbox.send(rank, frame);
        }
    }

    void deliver() {
        while (delivered - firstKept < kept.size()) {
            outbox.sendAll(direct, nextBatch());
        }
        int unneeded = kept.size();
        for (int rank = relayed.nextSetBit(0); rank >= 0 && unneeded > 0; rank = relayed.nextSetBit(rank + 1)) {
            unneeded = Math.min(unneeded, heard[rank] - firstKept);
        }
        kept.subList(0, unneeded).clear();
        firstKept += unneeded;
    }

    int keptFrames() {
        return kept.size();
    }

    /** When all ranks close at once, their notices share system calls. */
    private ByteBuffer nextBatch() {
        int first = delivered - firstKept;
        int end = first + 1;
        int bytes = kept.get(first).remaining();
        while (end < kept.size() && kept.get(end).remaining() <= MAX_BATCH_BYTES - bytes) {
            bytes += kept.get(end++).remaining();
        }
        delivered += end - first;
        if (end == first + 1) {
            return kept.get(first);
        }
        ByteBuffer batch = ByteBuffer.allocate(bytes);
        for (ByteBuffer frame : kept.subList(first, end)) {
            batch.put(frame.duplicate());
        }
        return batch.flip();
    }
}
