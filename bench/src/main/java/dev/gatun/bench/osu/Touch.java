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
        long lines = lines(memory);
        for (long line = 0; line < lines; line++) {
            memory.set(ValueLayout.JAVA_FLOAT_UNALIGNED, line * LINE_BYTES, 1.0f);
        }
    }

    private static int read(MemorySegment memory) {
        long lines = lines(memory);
        int sum = 0;
        for (long line = 0; line < lines; line++) {
            sum += memory.get(ValueLayout.JAVA_INT_UNALIGNED, line * LINE_BYTES);
        }
        return sum;
    }

    /** {@return how many lines start with a whole word of {@code memory}} */
    private static long lines(MemorySegment memory) {
        return (memory.byteSize() + LINE_BYTES - Integer.BYTES) / LINE_BYTES;
    }
}
