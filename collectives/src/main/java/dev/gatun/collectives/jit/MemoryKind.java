package dev.gatun.collectives.jit;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.IntFunction;

/** What lies behind a segment. An access is a single instruction only where the JIT knows this. */
public enum MemoryKind {
    NATIVE(bytes -> Arena.ofAuto().allocate(bytes, 64)),
    BYTES(bytes -> MemorySegment.ofArray(new byte[bytes])),
    SHORTS(bytes -> MemorySegment.ofArray(new short[bytes / Short.BYTES])),
    CHARS(bytes -> MemorySegment.ofArray(new char[bytes / Character.BYTES])),
    INTS(bytes -> MemorySegment.ofArray(new int[bytes / Integer.BYTES])),
    LONGS(bytes -> MemorySegment.ofArray(new long[bytes / Long.BYTES])),
    FLOATS(bytes -> MemorySegment.ofArray(new float[bytes / Float.BYTES])),
    DOUBLES(bytes -> MemorySegment.ofArray(new double[bytes / Double.BYTES]));

    /** The number of kinds. */
    public static final int COUNT = 8;

    private static final Class<?> NATIVE_CLASS = NATIVE.segmentClass();
    private static final Class<?> BYTES_CLASS = BYTES.segmentClass();
    private static final Class<?> SHORTS_CLASS = SHORTS.segmentClass();
    private static final Class<?> INTS_CLASS = INTS.segmentClass();
    private static final Class<?> LONGS_CLASS = LONGS.segmentClass();
    private static final Class<?> FLOATS_CLASS = FLOATS.segmentClass();
    private static final Class<?> DOUBLES_CLASS = DOUBLES.segmentClass();
    private static final Class<?> CHARS_CLASS = CHARS.segmentClass();

    @SuppressWarnings("ImmutableEnumChecker") // The lambdas hold no state.
    private final IntFunction<MemorySegment> allocator;

    MemoryKind(IntFunction<MemorySegment> allocator) {
        this.allocator = allocator;
    }

    /** Compares classes because any method of a segment would be a megamorphic call here. */
    public static MemoryKind of(MemorySegment segment) {
        if (NATIVE_CLASS.isInstance(segment)) return NATIVE;
        Class<?> type = segment.getClass();
        if (type == FLOATS_CLASS) return FLOATS;
        if (type == DOUBLES_CLASS) return DOUBLES;
        if (type == INTS_CLASS) return INTS;
        if (type == LONGS_CLASS) return LONGS;
        if (type == BYTES_CLASS) return BYTES;
        if (type == SHORTS_CLASS) return SHORTS;
        if (type == CHARS_CLASS) return CHARS;
        throw new IllegalArgumentException("Unknown kind of memory segment: " + type.getName());
    }

    /** Zeroed, garbage-collected memory of this kind; {@code bytes} is a multiple of 8. */
    public MemorySegment allocate(int bytes) {
        return allocator.apply(bytes);
    }

    /** Casting to this class, held in a constant, tells the JIT a segment's kind. Mapped segments extend NATIVE's. */
    public Class<? extends MemorySegment> segmentClass() {
        return (this == NATIVE ? MemorySegment.NULL : allocate(0)).getClass();
    }
}
