package dev.gatun.transport.shm;

import static dev.gatun.transport.shm.RingLayout.CELL;
import static dev.gatun.transport.shm.RingLayout.WORD;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.gatun.transport.spi.Bulk;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;

/** The sending end of a ring. */
final class RingWriter {
    private final MemorySegment ring;
    private final Doorbell reader;
    private final UnfencedCopy longCopy;
    private final int capacity;
    private final long readerPositionOffset;

    /** The cells that start with payload, which could pass for a header. Kept here because reading them would miss. */
    private final boolean[] holdsPayload;

    private long position;
    private long readerPosition;

    /** Starts at a position that is a multiple of the capacity, and that the ring holds as the reader's. */
    RingWriter(MemorySegment ring, RingLayout layout, Doorbell reader, UnfencedCopy longCopy) {
        this.longCopy = longCopy;
        this.ring = ring;
        this.reader = reader;
        capacity = layout.capacity();
        readerPositionOffset = layout.readerPositionOffset();
        holdsPayload = new boolean[capacity / CELL];
        position = (long) WORD.getAcquire(ring, readerPositionOffset);
        readerPosition = position;
    }

    boolean tryWrite(int kind, long word0, long word1, long word2, MemorySegment payload, long from, int length) {
        long start = position;
        int offset = (int) start & (capacity - 1);
        int advance = RingLayout.advance(offset, length, capacity);
        long end = start + advance;
        // One more cell is needed, because the start of the next record may have to be cleared.
        if (end + CELL - readerPosition > capacity && !hasRoomUpTo(end + CELL)) {
            return false;
        }
        if (advance > CELL) {
            Arrays.fill(holdsPayload, offset / CELL + 1, (offset + advance) / CELL, true);
        }
        int next = (int) end & (capacity - 1);
        if (holdsPayload[next / CELL]) {
            holdsPayload[next / CELL] = false;
            ring.set(JAVA_LONG_UNALIGNED, next, 0);
        }
        long to = (long) offset + RingLayout.payloadOffset(length);
        if (length < Bulk.STRING_BYTES) {
            MemorySegment.copy(payload, from, ring, to, length);
        } else {
            Objects.checkFromIndexSize(from, length, payload.byteSize());
            Objects.checkFromIndexSize(to, length, readerPositionOffset);
            longCopy.copy(payload, from, ring, to, length);
        }
        ring.set(JAVA_LONG_UNALIGNED, (long) offset + RingLayout.WORD0, word0);
        ring.set(JAVA_LONG_UNALIGNED, (long) offset + RingLayout.WORD1, word1);
        ring.set(JAVA_LONG_UNALIGNED, (long) offset + RingLayout.WORD2, word2);
        WORD.setRelease(ring, (long) offset, RingLayout.header(RingLayout.lap(start, capacity), kind, length));
        position = end;
        reader.ring();
        return true;
    }

    boolean hasRoom(long bytes) {
        long end = position + bytes + CELL;
        return bytes < capacity && (end - readerPosition <= capacity || hasRoomUpTo(end));
    }

    private boolean hasRoomUpTo(long end) {
        // Pairs with the reader's release, so it has finished with what we are about to overwrite.
        readerPosition = (long) WORD.getAcquire(ring, readerPositionOffset);
        return end - readerPosition <= capacity;
    }
}
