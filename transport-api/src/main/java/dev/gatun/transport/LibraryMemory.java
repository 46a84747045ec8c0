package dev.gatun.transport;

import dev.gatun.transport.spi.GetAlignment;
import dev.gatun.transport.spi.SharedHeap;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The memory that a job has allocated: the only memory that devices and peers ever touch, because it is the only
 * memory whose freeing we can refuse. It is recognised by its scope, so an address that comes back after a free is
 * never mistaken for the old block. Thread-safe.
 */
final class LibraryMemory {
    private static final long PAGE_BYTES = GetAlignment.MAX;
    private static final long MAX_BYTES = 1L << 46;

    private final @Nullable SharedHeap heap;
    private final Map<MemorySegment.Scope, Allocation> live = new ConcurrentHashMap<>();
    private final AtomicLong frees = new AtomicLong();
    private boolean closed;

    LibraryMemory(@Nullable SharedHeap heap) {
        this.heap = heap;
    }

    @Nullable
    SharedHeap sharedHeap() {
        return heap;
    }

    /** Excludes {@link #freeAll}, which would miss the block and then let the heap be unmapped under it. */
    synchronized MemorySegment allocate(long bytes) {
        if (closed) {
            throw new IllegalStateException("the job is closed");
        }
        if (bytes < 0 || bytes > MAX_BYTES) {
            throw new IllegalArgumentException("cannot allocate " + bytes + " bytes");
        }
        long padded = GetPlanner.alignUp(Math.max(bytes, 1), PAGE_BYTES);
        Arena arena = Arena.ofShared();
        MemorySegment pages = heap != null ? heap.allocate(padded, arena) : arena.allocate(padded, PAGE_BYTES);
        live.put(arena.scope(), new Allocation(arena, pages));
        return pages.asSlice(0, bytes);
    }

    void free(MemorySegment segment) {
        Allocation allocation = live.get(segment.scope());
        if (allocation == null) {
            throw segment.scope().isAlive()
                    ? new IllegalArgumentException("this segment did not come from this job's allocate()")
                    : new IllegalStateException("the buffer has been freed already");
        }
        if (!allocation.tryFree()) {
            throw new IllegalStateException(
                    "cannot free a buffer that is in flight or registered; await its operations and close its regions");
        }
        live.remove(segment.scope());
        frees.incrementAndGet();
    }

    /** {@return the block that holds {@code span}, or null if that is not library memory} */
    @Nullable
    Allocation find(Span span) {
        MemorySegment segment = span.segment();
        if (!span.isContiguous() || !segment.isNative()) {
            return null;
        }
        Allocation allocation = live.get(segment.scope());
        return allocation != null && allocation.contains(segment.address() + span.offset(), span.length())
                ? allocation
                : null;
    }

    /** {@return a number that changes whenever a block is freed} */
    long frees() {
        return frees.get();
    }

    /** Marks a block that a peer was told about and has not finished with. */
    void quarantine(Allocation allocation) {
        if (heap != null) {
            heap.quarantine(allocation.pages);
        }
    }

    /** Frees every block that nothing pins, and refuses new ones. Returns whether that was all of them. */
    synchronized boolean freeAll() {
        closed = true;
        live.values().removeIf(Allocation::tryFree);
        return live.isEmpty();
    }
}
