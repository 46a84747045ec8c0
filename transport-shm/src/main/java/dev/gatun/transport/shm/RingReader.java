package dev.gatun.transport.shm;

import static dev.gatun.transport.shm.RingLayout.WORD;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.gatun.transport.spi.Receiver;
import java.lang.foreign.MemorySegment;

/** The receiving end of a ring. */
final class RingReader {
    /** The writer learns of free space in steps of this share of the ring, not message by message. */
    private static final int REPORTS_PER_LAP = 8;

    private final MemorySegment ring;
    private final Doorbell writer;
    private final int peer;
    private final int capacity;
    private final long positionOffset;

    private long position;
    private long reported;

    RingReader(MemorySegment ring, RingLayout layout, Doorbell writer, int peer) {
        this.ring = ring;
        this.writer = writer;
        this.peer = peer;
        capacity = layout.capacity();
        positionOffset = layout.readerPositionOffset();
        position = (long) WORD.getAcquire(ring, positionOffset);
        reported = position;
    }

    /**
     * Delivers the next message, if there is one. Only one: looking at the line after it is a cache miss, which a rank
     * that has what it waited for should not pay before it answers.
     */
    boolean tryRead(Receiver receiver) {
        long start = position;
        int offset = (int) start & (capacity - 1);
        long header = (long) WORD.getAcquire(ring, (long) offset);
        if ((header & RingLayout.LAP_MASK) != RingLayout.lap(start, capacity)) {
            // A short payload is in the next line. Watching that too lets it cross alongside its header, not after it.
            long _ = (long) WORD.getAcquire(ring, (long) offset + RingLayout.LINE);
            return false;
        }
        int length = RingLayout.length(header);
        position = start + RingLayout.advance(offset, length, capacity);
        receiver.onMessage(
                peer,
                RingLayout.kind(header),
                ring.get(JAVA_LONG_UNALIGNED, (long) offset + RingLayout.WORD0),
                ring.get(JAVA_LONG_UNALIGNED, (long) offset + RingLayout.WORD1),
                ring.get(JAVA_LONG_UNALIGNED, (long) offset + RingLayout.WORD2),
                ring,
                (long) offset + RingLayout.payloadOffset(length),
                length);
        if (position - reported >= capacity / REPORTS_PER_LAP) {
            reported = position;
            WORD.setRelease(ring, positionOffset, position);
            writer.ring();
        }
        return true;
    }
}
