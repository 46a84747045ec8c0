package dev.gatun.transport;

import dev.gatun.transport.spi.SharedHeap;
import java.lang.foreign.MemorySegment;

/**
 * Decides who copies what one local peer offers from its library memory.
 *
 * <p>Both ranks copy half while the source is cheap for the receiver to read. When the sender has just written it,
 * the sender copies it all and the receiver follows, pulling the result into its own cache; that keeps the source's
 * cache lines with the core that will write them again. The {@link Distance} of one offer decides for the next, so that
 * measuring it delays nothing.
 */
final class CopyShare {
    /** Below this, the extra messages cost more than a second core saves. */
    private static final long SMALLEST_SHARED_BYTES = Long.getLong("x.share", 16) * 1024;

    /** Up to here, both buffers fit one core's private cache, and a single copy there beats two through a shared one. */
    private static final long PRIVATE_CACHE_BYTES = 512 * 1024;

    /** Beyond this the source comes from main memory whoever reads it. */
    private static final long SHARED_CACHE_BYTES = 16 << 20;

    private static final int OFFERS_PER_MEASUREMENT = 32;

    private final MemorySegment heap;
    private final long heapAddress;
    private boolean receiverReads = true;
    private int unmeasured;

    CopyShare(SharedHeap heaps, int jobRank) {
        heap = heaps.of(jobRank);
        heapAddress = heaps.addressOf(jobRank);
    }

    static boolean isWorthSharing(long length) {
        return length >= SMALLEST_SHARED_BYTES;
    }

    /** {@return whether the receiver should read the source} If not, call {@link #measure} once the sender is told. */
    boolean shouldRead(long address, long length) {
        if (length > SHARED_CACHE_BYTES) {
            return true;
        }
        if (receiverReads && ++unmeasured >= OFFERS_PER_MEASUREMENT) {
            measure(address, length);
            return true;
        }
        return receiverReads;
    }

    void measure(long address, long length) {
        unmeasured = 0;
        Distance distance = Distance.of(heap, address - heapAddress, length / 2);
        receiverReads =
                distance == Distance.OWN_CACHE || (distance == Distance.SHARED_CACHE && length > PRIVATE_CACHE_BYTES);
    }
}
