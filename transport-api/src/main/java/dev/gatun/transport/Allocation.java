package dev.gatun.transport;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;

/** One block of library memory, which cannot be freed while a device or a peer may touch it. Thread-safe. */
final class Allocation {
    private static final int FREED = -1;

    /** Whole pages; users get a slice. */
    final MemorySegment pages;

    private final Arena arena;
    private final AtomicInteger pins = new AtomicInteger();

    Allocation(Arena arena, MemorySegment pages) {
        this.arena = arena;
        this.pages = pages;
    }

    boolean contains(long address, long length) {
        long offset = address - pages.address();
        return offset >= 0 && length <= pages.byteSize() - offset;
    }

    void pin() {
        int count;
        do {
            count = pins.get();
            if (count == FREED) {
                throw new IllegalStateException("the buffer has been freed");
            }
        } while (!pins.weakCompareAndSetVolatile(count, count + 1));
    }

    void unpin() {
        pins.decrementAndGet();
    }

    boolean isFreed() {
        return pins.get() == FREED;
    }

    /** {@return false, having done nothing, if the memory is pinned} */
    boolean tryFree() {
        if (!pins.compareAndSet(0, FREED)) {
            return false;
        }
        try {
            arena.close();
        } catch (IllegalStateException heldByNativeCall) {
            pins.set(0);
            return false;
        }
        return true;
    }
}
