package dev.gatun.transport;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;

/**
 * How far from this core some shared memory is at the moment, found by timing a few loads. It decides who should copy:
 * reading lines that a distant core has just written is slow, and makes that core's next write to them slower still.
 * A wrong answer only costs speed.
 */
public enum Distance {
    /** In this core's own caches, so unchanged since it last read them. */
    OWN_CACHE,
    /** In a cache that this core shares with the writer. */
    SHARED_CACHE,
    /** On another die, or in main memory. */
    FAR;

    private static final int LINES = 4;

    // A private cache answers in under 10 ns, a shared one in 15 to 50, and anything else takes 90 or more.
    private static final long OWN_CACHE_NANOS = 14;
    private static final long SHARED_CACHE_NANOS = 70;

    /** {@return how far away a range of at least a few pages is} It brings a few of its lines here. */
    public static Distance of(MemorySegment memory, long offset, long length) {
        long stride = length / LINES;
        long before = System.nanoTime();
        long start = System.nanoTime();
        long at = offset;
        for (int i = 0; i < LINES; i++) {
            // Each address depends on the load before it, so the misses cannot overlap.
            at += stride - (memory.get(JAVA_BYTE, at) & 1);
        }
        long nanos = (System.nanoTime() - start - (start - before)) / LINES;
        return nanos > SHARED_CACHE_NANOS || at < 0 ? FAR : nanos > OWN_CACHE_NANOS ? SHARED_CACHE : OWN_CACHE;
    }

    /** Reads every cache line of a range, to bring it to this core. Returns a value that keeps the reads alive. */
    static int fetch(MemorySegment memory, long offset, int length) {
        int sum = 0;
        for (int line = 0; line < length; line += 64) {
            sum += memory.get(JAVA_BYTE, offset + line);
        }
        return sum;
    }
}
