package dev.gatun.collectives.reduce;

import dev.gatun.collectives.jit.Bits;
import dev.gatun.collectives.jit.MemoryKind;
import dev.gatun.collectives.layout.Primitive;
import dev.gatun.collectives.layout.Primitive.Family;
import java.lang.foreign.MemorySegment;
import java.util.random.RandomGenerator;

/** The operators written plainly and apart from the kernels, and data that is hard on them. Values are raw bits. */
final class ReferenceArithmetic {
    private static final double[] AWKWARD = {
        0.0,
        -0.0,
        1,
        -1,
        256,
        2048,
        65504,
        -65504,
        65520,
        32768,
        0x1p-24,
        0x1p-25,
        0x1p-14,
        0x1.8p-24,
        0x1p-133,
        Float.MAX_VALUE,
        Float.MIN_VALUE,
        Double.MAX_VALUE,
        Double.POSITIVE_INFINITY,
        Double.NEGATIVE_INFINITY
    };

    private ReferenceArithmetic() {}

    static long combine(Operator op, Primitive leftType, long a, Primitive rightType, long b, Primitive outType) {
        if (outType.family() != Family.FLOATING) return integers(op, outType, a, b);
        double x = decode(leftType, a);
        double y = decode(rightType, b);
        return encode(
                outType,
                switch (op) {
                    case SECOND -> y;
                    case SUM -> x + y;
                    case PRODUCT -> x * y;
                    case MIN -> Math.min(x, y);
                    case MAX -> Math.max(x, y);
                    default -> throw new AssertionError(op);
                });
    }

    private static long integers(Operator op, Primitive type, long a, long b) {
        int unused = Long.SIZE - type.bytes() * Byte.SIZE;
        int order =
                type.family() == Family.UNSIGNED ? Long.compareUnsigned(a << unused, b << unused) : Long.compare(a, b);
        long result =
                switch (op) {
                    case SUM -> a + b;
                    case PRODUCT -> a * b;
                    case MIN -> order < 0 ? a : b;
                    case MAX -> order > 0 ? a : b;
                    case BITWISE_AND -> a & b;
                    case BITWISE_OR -> a | b;
                    case BITWISE_XOR -> a ^ b;
                    case LOGICAL_AND -> a != 0 && b != 0 ? 1 : 0;
                    case LOGICAL_OR -> a != 0 || b != 0 ? 1 : 0;
                    case LOGICAL_XOR -> (a != 0) != (b != 0) ? 1 : 0;
                    default -> throw new AssertionError(op);
                };
        return (result << unused) >> unused;
    }

    static double decode(Primitive type, long bits) {
        return switch (type) {
            case FLOAT64 -> Double.longBitsToDouble(bits);
            case FLOAT32 -> Float.intBitsToFloat((int) bits);
            case BF16 -> Float.intBitsToFloat((int) bits << 16);
            case FP16 -> Float.float16ToFloat((short) bits);
            default -> throw new AssertionError(type);
        };
    }

    /** Rounds to float32 first unless the type is FLOAT64. */
    static long encode(Primitive type, double value) {
        return switch (type) {
            case FLOAT64 -> Double.doubleToLongBits(value);
            case FLOAT32 -> Float.floatToIntBits((float) value);
            case FP16 -> Double.isNaN(value) ? 0x7e00 : Float.floatToFloat16((float) value);
            case BF16 -> Float.floatToIntBits((float) nearestBf16((float) value)) >> 16;
            default -> throw new AssertionError(type);
        };
    }

    private static double nearestBf16(float value) {
        double unit = Math.scalb(1.0, Math.max(Math.getExponent(value), Float.MIN_EXPONENT) - 7);
        return Math.rint(value / unit) * unit;
    }

    /** Extremes, NaNs with payloads, values of like size and random bits, after {@code offset} spare bytes. */
    static MemorySegment awkwardData(Primitive type, MemoryKind kind, int offset, int count, RandomGenerator random) {
        MemorySegment data = kind.allocate((offset + count * type.bytes() + 15) & -8);
        int bits = type.bytes() * Byte.SIZE;
        for (long i = 0; i < count; i++) {
            boolean floating = type.family() == Family.FLOATING;
            long value =
                    switch (random.nextInt(5)) {
                        case 0 -> floating ? encode(type, AWKWARD[random.nextInt(AWKWARD.length)]) : 0;
                        case 1 -> floating ? encode(type, random.nextGaussian()) : 1L << random.nextInt(bits);
                        case 2 -> (random.nextLong(2) << (bits - 1)) + random.nextLong(-3, 4);
                        default -> random.nextLong();
                    };
            Bits.set(data, offset + i * type.bytes(), type.bytes(), value);
        }
        return data;
    }

    static long get(MemorySegment data, long offset, Primitive type, long index) {
        return Bits.get(data, offset + index * type.bytes(), type.bytes());
    }
}
