package dev.gatun.collectives.reduce;

import dev.gatun.collectives.jit.MemoryKind;
import dev.gatun.collectives.layout.Primitive;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/** Gatun's types and operators in the Vector API's terms. Only the vector templates load this class. */
final class Lanes {
    private Lanes() {}

    /** The species with as many elements of {@code type} as the widest vector has of {@code lane}. */
    static VectorSpecies<?> species(Primitive type, Primitive lane) {
        int bits = VectorShape.preferredShape().vectorBitSize() / lane.bytes() * type.bytes();
        return VectorShape.forBitSize(bits).withLanes(laneClass(type));
    }

    /**
     * The species in which to load or store the bits of {@code wanted}. The JIT boxes a vector that moves to or from an
     * array of another element type.
     */
    static VectorSpecies<?> stored(VectorSpecies<?> wanted, MemoryKind kind) {
        return switch (kind) {
            case NATIVE -> wanted;
            case BYTES -> wanted.withLanes(byte.class);
            case SHORTS, CHARS -> wanted.withLanes(short.class);
            case INTS -> wanted.withLanes(int.class);
            case LONGS -> wanted.withLanes(long.class);
            case FLOATS -> wanted.withLanes(float.class);
            case DOUBLES -> wanted.withLanes(double.class);
        };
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
            case SECOND, MINLOC, MAXLOC -> VectorOperators.FIRST_NONZERO; // Never applied.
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
