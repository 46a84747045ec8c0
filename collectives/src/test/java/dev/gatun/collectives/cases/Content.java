package dev.gatun.collectives.cases;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.gatun.collectives.Datatype;
import dev.gatun.collectives.Op;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/**
 * A type with an operator, and a serial reference for it. Floating-point values are small whole numbers, so that every
 * order of addition is exact in float32, while BF16 and FP16 would show a second rounding.
 */
@SuppressWarnings({"ImmutableEnumChecker", "ByteBufferBackingArray"}) // Both are immutable; buffers wrap whole arrays.
public enum Content {
    INT_SUM(Datatype.INT32, 1, Op.SUM),
    LONG_XOR(Datatype.INT64, 1, Op.BITWISE_XOR),
    UNSIGNED_BYTE_MAX(Datatype.UINT8, 1, Op.MAX),
    DOUBLE_SUM(Datatype.FLOAT64, 1, Op.SUM),
    FLOAT_TRIPLE_MIN(Datatype.FLOAT32, 3, Op.MIN),
    BF16_SUM(Datatype.BF16, 1, Op.SUM),
    FP16_PAIR_SUM(Datatype.FP16, 2, Op.SUM),
    MAXLOC(Datatype.INT32_INT32, 1, Op.MAXLOC),
    USER_TRIPLE_SUM(Datatype.INT32, 3, Op.commutative("add", Content::add)),
    MATRIX_PRODUCT(Datatype.INT32, 4, Op.nonCommutative("2x2 product", Content::multiply));

    public final Datatype primitive;
    public final int primitives;
    public final Op op;

    Content(Datatype primitive, int primitives, Op op) {
        this.primitive = primitive;
        this.primitives = primitives;
        this.op = op;
    }

    public Datatype type() {
        return Datatype.contiguous(primitives, primitive);
    }

    public int elementBytes() {
        return primitives * (int) primitive.size();
    }

    public byte[] random(SplittableRandom random, long elements) {
        ByteBuffer out = view(new byte[(int) elements * elementBytes()]);
        while (out.hasRemaining()) {
            switch (this) {
                case DOUBLE_SUM -> out.putDouble(random.nextInt());
                case FLOAT_TRIPLE_MIN -> out.putFloat(random.nextInt());
                case BF16_SUM -> out.putShort(toBf16(random.nextInt(1, 256)));
                case FP16_PAIR_SUM -> out.putShort(Float.floatToFloat16(random.nextInt(1, 2048)));
                case MAXLOC -> out.putInt(random.nextInt(4)).putInt(random.nextInt(100));
                case MATRIX_PRODUCT -> {
                    // An odd determinant keeps a long product from decaying to zero.
                    out.putInt(random.nextInt() | 1).putInt(random.nextInt() & ~1);
                    out.putInt(random.nextInt()).putInt(random.nextInt() | 1);
                }
                case UNSIGNED_BYTE_MAX -> out.put((byte) random.nextInt());
                default -> out.putInt(random.nextInt());
            }
        }
        return out.array();
    }

    /** {@return the inputs combined from left to right} */
    public byte[] fold(List<byte[]> inputs) {
        ByteBuffer[] in = inputs.stream().map(Content::view).toArray(ByteBuffer[]::new);
        ByteBuffer out = view(new byte[inputs.getFirst().length]);
        while (out.hasRemaining()) {
            if (this == MAXLOC || this == MATRIX_PRODUCT) {
                foldTuple(in, out);
            } else if (this == LONG_XOR) {
                out.putLong(Arrays.stream(in).mapToLong(ByteBuffer::getLong).reduce(0, (a, b) -> a ^ b));
            } else {
                foldNumber(in, out);
            }
        }
        return out.array();
    }

    private void foldNumber(ByteBuffer[] in, ByteBuffer out) {
        double value = read(in[0]);
        for (int i = 1; i < in.length; i++) {
            double next = read(in[i]);
            value = op == Op.MAX ? Math.max(value, next) : op == Op.MIN ? Math.min(value, next) : value + next;
        }
        switch (this) {
            case UNSIGNED_BYTE_MAX -> out.put((byte) (int) value);
            case DOUBLE_SUM -> out.putDouble(value);
            case FLOAT_TRIPLE_MIN -> out.putFloat((float) value);
            case BF16_SUM -> out.putShort(toBf16((float) value));
            case FP16_PAIR_SUM -> out.putShort(Float.floatToFloat16((float) value));
            default -> out.putInt((int) (long) value);
        }
    }

    private double read(ByteBuffer in) {
        return switch (this) {
            case UNSIGNED_BYTE_MAX -> Byte.toUnsignedInt(in.get());
            case DOUBLE_SUM -> in.getDouble();
            case FLOAT_TRIPLE_MIN -> in.getFloat();
            case BF16_SUM -> Float.intBitsToFloat(in.getShort() << 16);
            case FP16_PAIR_SUM -> Float.float16ToFloat(in.getShort());
            default -> in.getInt();
        };
    }

    private void foldTuple(ByteBuffer[] in, ByteBuffer out) {
        int[] value = null;
        for (ByteBuffer input : in) {
            int[] next = new int[elementBytes() / Integer.BYTES];
            Arrays.setAll(next, _ -> input.getInt());
            if (value != null && this == MATRIX_PRODUCT) {
                value = product(value, next);
            } else if (value == null || next[0] > value[0] || (next[0] == value[0] && next[1] < value[1])) {
                value = next;
            }
        }
        Arrays.stream(value).forEach(out::putInt);
    }

    /** Rounds a finite value to nearest, ties to even. */
    public static short toBf16(float value) {
        int bits = Float.floatToRawIntBits(value);
        return (short) ((bits + 0x7fff + (bits >>> 16 & 1)) >>> 16);
    }

    private static int[] product(int[] a, int[] b) {
        return new int[] {
            a[0] * b[0] + a[1] * b[2], a[0] * b[1] + a[1] * b[3], a[2] * b[0] + a[3] * b[2], a[2] * b[1] + a[3] * b[3]
        };
    }

    private static void multiply(MemorySegment left, MemorySegment right, MemorySegment result, long count) {
        int[] a = new int[4];
        int[] b = new int[4];
        for (long at = 0; at < 16 * count; at += 16) {
            MemorySegment.copy(left, JAVA_INT, at, a, 0, 4);
            MemorySegment.copy(right, JAVA_INT, at, b, 0, 4);
            MemorySegment.copy(product(a, b), 0, result, JAVA_INT, at, 4);
        }
    }

    private static void add(MemorySegment left, MemorySegment right, MemorySegment result, long count) {
        for (long i = 0; i < 3 * count; i++) {
            result.setAtIndex(JAVA_INT, i, left.getAtIndex(JAVA_INT, i) + right.getAtIndex(JAVA_INT, i));
        }
    }

    private static ByteBuffer view(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
    }
}
