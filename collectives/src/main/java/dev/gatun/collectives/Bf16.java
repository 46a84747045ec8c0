package dev.gatun.collectives;

import dev.gatun.collectives.layout.Primitive;
import dev.gatun.collectives.reduce.Arithmetic;

/** Converts values of {@link Datatype#BF16}, as {@link Float#floatToFloat16} and its inverse do for FP16. */
public final class Bf16 {
    private Bf16() {}

    /** {@return the bits of the nearest BF16, ties to even} Every NaN becomes the canonical one. */
    public static short fromFloat(float value) {
        return (short) Arithmetic.fromFloat(Primitive.BF16, value);
    }

    /** {@return the exact value of a BF16} */
    public static float toFloat(short bits) {
        return Arithmetic.toFloat(Primitive.BF16, bits);
    }
}
