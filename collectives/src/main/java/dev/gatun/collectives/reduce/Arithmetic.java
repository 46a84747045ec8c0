package dev.gatun.collectives.reduce;

import dev.gatun.collectives.layout.Primitive;

/**
 * What the operators mean for single values. Templates pass constants, which leaves one branch of each method; a switch
 * on an enum would not fold away like this. Integer code has no branches on data, so that it vectorises.
 */
public final class Arithmetic {
    private Arithmetic() {}

    /** For integers of any width, sign-extended, which keeps both their signed and their unsigned order. */
    static long integers(Operator op, boolean unsigned, long a, long b) {
        if (op == Operator.SUM) return a + b;
        if (op == Operator.PRODUCT) return a * b;
        long flip = unsigned ? Long.MIN_VALUE : 0;
        if (op == Operator.MIN) return Math.min(a ^ flip, b ^ flip) ^ flip;
        if (op == Operator.MAX) return Math.max(a ^ flip, b ^ flip) ^ flip;
        if (op == Operator.BITWISE_AND) return a & b;
        if (op == Operator.BITWISE_OR) return a | b;
        if (op == Operator.BITWISE_XOR) return a ^ b;
        // The sign bit of x | -x says whether x is non-zero.
        if (op == Operator.LOGICAL_AND) return ((a | -a) & (b | -b)) >>> 63;
        if (op == Operator.LOGICAL_OR) return (a | -a | b | -b) >>> 63;
        return ((a | -a) ^ (b | -b)) >>> 63;
    }

    static float floats(Operator op, float a, float b) {
        if (op == Operator.SUM) return a + b;
        if (op == Operator.PRODUCT) return a * b;
        if (op == Operator.MIN) return Math.min(a, b);
        return op == Operator.MAX ? Math.max(a, b) : b;
    }

    static double doubles(Operator op, double a, double b) {
        if (op == Operator.SUM) return a + b;
        if (op == Operator.PRODUCT) return a * b;
        return op == Operator.MIN ? Math.min(a, b) : Math.max(a, b);
    }

    /** The value of a FLOAT32, BF16 or FP16. */
    public static float toFloat(Primitive type, int bits) {
        if (type == Primitive.FP16) return Float.float16ToFloat((short) bits);
        return Float.intBitsToFloat(type == Primitive.BF16 ? bits << 16 : bits);
    }

    /** The nearest FLOAT32, BF16 or FP16, ties to even. Every NaN becomes the canonical one. */
    public static int fromFloat(Primitive type, float value) {
        int bits = Float.floatToIntBits(value);
        if (type == Primitive.FP16) return Float.floatToFloat16(Float.intBitsToFloat(bits));
        return type == Primitive.BF16 ? roundToBf16(bits) : bits;
    }

    /** Rounds the bits of a float that is a number or the canonical NaN. */
    static int roundToBf16(int bits) {
        return (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
    }
}
