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

    /** The reverse of {@link #load}. NaNs must be canonical. */
    void store(Primitive type, MemorySegment to, long at, int n) {
        if (type == Primitive.FP16) narrowFp16(n);
        if (type == Primitive.BF16) narrowBf16(n);
        MemorySegment.copy(view(type), 0, to, at, (long) n * type.bytes());
    }

    /** Makes NaNs canonical. Looking for one vectorises, which replacing them does not. */
    void canonicaliseFloats(int n) {
        float largest = 0;
        for (int i = 0; i < n; i++) largest = Math.max(largest, floats[i]);
        if (!Float.isNaN(largest)) return;
        for (int i = 0; i < n; i++) {
            if (Float.isNaN(floats[i])) floats[i] = Float.NaN;
        }
    }

    void canonicaliseDoubles(int n) {
        double largest = 0;
        for (int i = 0; i < n; i++) largest = Math.max(largest, doubles[i]);
        if (!Double.isNaN(largest)) return;
        for (int i = 0; i < n; i++) {
            if (Double.isNaN(doubles[i])) doubles[i] = Double.NaN;
        }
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

    private void widenFp16(int n) {
        for (int i = 0; i < n; i++) floats[i] = Float.float16ToFloat(shorts[i]);
    }

    private void narrowFp16(int n) {
        for (int i = 0; i < n; i++) shorts[i] = Float.floatToFloat16(floats[i]);
    }

    // Bits pass between ints and floats by a copy, as the JIT does not vectorise intBitsToFloat or its inverse.
    private void widenBf16(int n) {
        for (int i = 0; i < n; i++) ints[i] = shorts[i] << 16;
        MemorySegment.copy(intView, 0, floatView, 0, (long) n * Float.BYTES);
    }

    private void narrowBf16(int n) {
        MemorySegment.copy(floatView, 0, intView, 0, (long) n * Float.BYTES);
        for (int i = 0; i < n; i++) shorts[i] = (short) Arithmetic.roundToBf16(ints[i]);
    }
}
