package dev.gatun.collectives.reduce;

import dev.gatun.collectives.layout.Primitive;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/** Gatun's types and operators in the Vector API's terms. Only the vector templates load this class. */
final class Lanes {
    private Lanes() {}

    /** The widest species for {@code type}. */
    static VectorSpecies<?> widest(Primitive type) {
        return VectorShape.preferredShape().withLanes(laneClass(type));
    }

    /** The species with {@code lanes} elements of {@code type}. */
    static VectorSpecies<?> species(Primitive type, int lanes) {
        return VectorShape.forBitSize(lanes * type.bytes() * Byte.SIZE).withLanes(laneClass(type));
    }

    /** Logical operators map to the bitwise ones, for operands already reduced to 0 or 1. */
    static VectorOperators.Binary operator(Operator op, Primitive type) {
        boolean unsigned = type.family() == Primitive.Family.UNSIGNED;
        return switch (op) {
            case SUM -> VectorOperators.ADD;
            case PRODUCT -> VectorOperators.MUL;
            case MIN -> unsigned ? VectorOperators.UMIN : VectorOperators.MIN;
            case MAX -> unsigned ? VectorOperators.UMAX : VectorOperators.MAX;
            case BITWISE_AND, LOGICAL_AND -> VectorOperators.AND;
            case BITWISE_OR, LOGICAL_OR -> VectorOperators.OR;
            case BITWISE_XOR, LOGICAL_XOR -> VectorOperators.XOR;
            case FIRST, MINLOC, MAXLOC -> VectorOperators.FIRST_NONZERO; // Never applied.
        };
    }

    private static Class<?> laneClass(Primitive type) {
        if (type == Primitive.FLOAT32) return float.class;
        if (type == Primitive.FLOAT64) return double.class;
        return switch (type.bytes()) {
            case 1 -> byte.class;
            case 2 -> short.class;
            case 4 -> int.class;
            default -> long.class;
        };
    }
}
