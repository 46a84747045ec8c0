package dev.gatun.collectives.reduce;

import dev.gatun.collectives.layout.Primitive;
import java.lang.foreign.MemorySegment;

/** One thread's arrays for one operand of an {@link ArrayLoop}, each with its view as a segment. */
final class Staging {
    static final int ELEMENTS = 1024;

    private static final ThreadLocal<Staging[]> OPERANDS =
            ThreadLocal.withInitial(() -> new Staging[] {new Staging(), new Staging()});

    final byte[] bytes = new byte[ELEMENTS];
    final short[] shorts = new short[ELEMENTS];
    final int[] ints = new int[ELEMENTS];
    final long[] longs = new long[ELEMENTS];
    final float[] floats = new float[ELEMENTS];
    final double[] doubles = new double[ELEMENTS];

    private final MemorySegment byteView = MemorySegment.ofArray(bytes);
    private final MemorySegment shortView = MemorySegment.ofArray(shorts);
    private final MemorySegment intView = MemorySegment.ofArray(ints);
    private final MemorySegment longView = MemorySegment.ofArray(longs);
    private final MemorySegment floatView = MemorySegment.ofArray(floats);
    private final MemorySegment doubleView = MemorySegment.ofArray(doubles);

    /** The calling thread's left and right operand. */
    static Staging[] operands() {
        return OPERANDS.get();
    }

    /** Copies {@code n} elements into the array of their type; BF16 and FP16 then also stand in {@link #floats}. */
    void load(Primitive type, MemorySegment from, long at, int n) {
        MemorySegment.copy(from, at, view(type), 0, (long) n * type.bytes());
        if (type == Primitive.FP16) widenFp16(n);
        if (type == Primitive.BF16) widenBf16(n);
    }

    /** The reverse of {@link #load}, making NaNs canonical. */
    void store(Primitive type, MemorySegment to, long at, int n) {
        MemorySegment result =
                switch (type) {
                    case FLOAT32 -> canonicalFloats(n);
                    case FLOAT64 -> canonicalDoubles(n);
                    case BF16 -> narrowBf16(n);
                    case FP16 -> narrowFp16(n);
                    default -> view(type);
                };
        MemorySegment.copy(result, 0, to, at, (long) n * type.bytes());
    }

    private MemorySegment view(Primitive type) {
        if (type == Primitive.FLOAT32) return floatView;
        if (type == Primitive.FLOAT64) return doubleView;
        return switch (type.bytes()) {
            case 1 -> byteView;
            case 2 -> shortView;
            case 4 -> intView;
            default -> longView;
        };
    }

    // Below, bits pass between floats and integers by copying, and masks stand in for branches, because the JIT
    // vectorises neither floatToIntBits nor a conditional.

    private MemorySegment canonicalFloats(int n) {
        MemorySegment.copy(floatView, 0, intView, 0, (long) n * Float.BYTES);
        for (int i = 0; i < n; i++) {
            int nan = (0x7f80_0000 - (ints[i] & Integer.MAX_VALUE)) >> 31;
            ints[i] = (ints[i] & ~nan) | (0x7fc0_0000 & nan);
        }
        return intView;
    }

    private MemorySegment canonicalDoubles(int n) {
        MemorySegment.copy(doubleView, 0, longView, 0, (long) n * Double.BYTES);
        for (int i = 0; i < n; i++) {
            long nan = (0x7ff0_0000_0000_0000L - (longs[i] & Long.MAX_VALUE)) >> 63;
            longs[i] = (longs[i] & ~nan) | (0x7ff8_0000_0000_0000L & nan);
        }
        return longView;
    }

    private void widenBf16(int n) {
        for (int i = 0; i < n; i++) ints[i] = shorts[i] << 16;
        MemorySegment.copy(intView, 0, floatView, 0, (long) n * Float.BYTES);
    }

    private MemorySegment narrowBf16(int n) {
        canonicalFloats(n);
        for (int i = 0; i < n; i++) ints[i] = Arithmetic.roundToBf16(ints[i]);
        for (int i = 0; i < n; i++) shorts[i] = (short) ints[i];
        return shortView;
    }

    private void widenFp16(int n) {
        for (int i = 0; i < n; i++) floats[i] = Float.float16ToFloat(shorts[i]);
    }

    private MemorySegment narrowFp16(int n) {
        MemorySegment.copy(canonicalFloats(n), 0, floatView, 0, (long) n * Float.BYTES);
        for (int i = 0; i < n; i++) shorts[i] = Float.floatToFloat16(floats[i]);
        return shortView;
    }
}
