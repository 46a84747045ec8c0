package dev.gatun.bench.data;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.Job;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Locale;

/** The three kinds of memory that a program can pass to Gatun. */
public enum BufferKind {
    /** Allocated by Gatun. */
    LIBRARY,
    /** Any other native memory. */
    NATIVE,
    /** A Java array. */
    HEAP;

    private static final int PAGE_BYTES = 4096;
    private static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 8;

    /**
     * {@return zeroed, resident memory that starts on a page, or at the start of an array}
     *
     * @param job owns library memory
     * @param arena owns native memory
     * @param type decides the type of an array
     */
    public MemorySegment allocate(Job job, Arena arena, ElementType type, long bytes) {
        try {
            MemorySegment memory =
                    switch (this) {
                        case LIBRARY -> job.allocate(Math.max(bytes, 1));
                        case NATIVE -> arena.allocate(bytes, PAGE_BYTES);
                        case HEAP -> array(type, bytes);
                    };
            return memory.fill((byte) 0);
        } catch (OutOfMemoryError e) {
            String remedy = this == HEAP ? ", or a larger heap with GATUN_JAVA_OPTS=-Xmx..." : "";
            throw new GatunException(
                    "no room for a " + this + " buffer of " + bytes + " bytes; choose smaller sizes" + remedy, e);
        }
    }

    private static MemorySegment array(ElementType type, long bytes) {
        long length = Math.ceilDiv(bytes, type.bytes());
        if (length > MAX_ARRAY_LENGTH) {
            // The JVM refuses Integer.MAX_VALUE elements, which is the right answer when even longs do not suffice.
            return MemorySegment.ofArray(new long[Math.clamp(Math.ceilDiv(bytes, Long.BYTES), 0, Integer.MAX_VALUE)]);
        }
        return switch (type) {
            case MPI_CHAR -> MemorySegment.ofArray(new byte[(int) length]);
            case MPI_INT -> MemorySegment.ofArray(new int[(int) length]);
            case MPI_FLOAT -> MemorySegment.ofArray(new float[(int) length]);
            case MPI_DOUBLE -> MemorySegment.ofArray(new double[(int) length]);
            case BF16, FP16 -> MemorySegment.ofArray(new short[(int) length]);
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
