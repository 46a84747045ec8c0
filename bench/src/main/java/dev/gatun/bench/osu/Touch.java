package dev.gatun.bench.osu;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Uses one word of every cache line, so that a message has to move between caches as a program's would. */
final class Touch {
    private static final int LINE_BYTES = 64;

    private final boolean enabled;

    @SuppressWarnings("UnusedVariable") // Keeps the JIT from dropping the reads.
    private int sink;

    Touch(boolean enabled) {
        this.enabled = enabled;
    }

    void produce(MemorySegment memory) {
        if (enabled) {
            write(memory);
        }
    }

    void consume(MemorySegment memory) {
        if (enabled) {
            sink = read(memory);
        }
    }

    private static void write(MemorySegment memory) {
        long end = endOfWords(memory);
        for (long at = 0; at < end; at += LINE_BYTES) {
            memory.set(ValueLayout.JAVA_FLOAT_UNALIGNED, at, 1.0f);
        }
    }

    private static int read(MemorySegment memory) {
        long end = endOfWords(memory);
        int sum = 0;
        for (long at = 0; at < end; at += LINE_BYTES) {
            sum += memory.get(ValueLayout.JAVA_INT_UNALIGNED, at);
        }
        return sum;
    }

    /** {@return the first offset at which a word no longer fits} */
    private static long endOfWords(MemorySegment memory) {
        return memory.byteSize() - Integer.BYTES + 1;
    }
}
