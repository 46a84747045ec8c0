package dev.gatun.collectives;

import dev.gatun.collectives.reduce.Operator;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How a reduction combines elements. Operators are immutable and may be shared between threads.
 *
 * <p>A built-in operator applies to each primitive of a derived {@link Datatype}. Integers wrap on overflow, and every
 * NaN it produces is the canonical one, so results do not depend on the processor.
 */
public final class Op {
    /** Addition of integers or floating-point numbers. */
    public static final Op SUM = new Op(Operator.SUM);
    /** Multiplication of integers or floating-point numbers. */
    public static final Op PRODUCT = new Op(Operator.PRODUCT);
    /** As {@link Math#min}: NaN wins, and -0.0 is below 0.0. */
    public static final Op MIN = new Op(Operator.MIN);
    /** As {@link Math#max}: NaN wins, and 0.0 is above -0.0. */
    public static final Op MAX = new Op(Operator.MAX);
    /** {@code &} of integers or bytes. */
    public static final Op BITWISE_AND = new Op(Operator.BITWISE_AND);
    /** {@code |} of integers or bytes. */
    public static final Op BITWISE_OR = new Op(Operator.BITWISE_OR);
    /** {@code ^} of integers or bytes. */
    public static final Op BITWISE_XOR = new Op(Operator.BITWISE_XOR);
    /** 1 if both integers are non-zero, else 0. */
    public static final Op LOGICAL_AND = new Op(Operator.LOGICAL_AND);
    /** 1 if either integer is non-zero, else 0. */
    public static final Op LOGICAL_OR = new Op(Operator.LOGICAL_OR);
    /** 1 if exactly one of the integers is non-zero, else 0. */
    public static final Op LOGICAL_XOR = new Op(Operator.LOGICAL_XOR);
    /** The {@link #MIN} of value/index pairs, with the lowest index that holds it. */
    public static final Op MINLOC = new Op(Operator.MINLOC);
    /** The {@link #MAX} of value/index pairs, with the lowest index that holds it. */
    public static final Op MAXLOC = new Op(Operator.MAXLOC);

    // A signature is a built-in operator's code, or these flags and a hash of the name.
    private static final int USER = 0x8000;
    private static final int COMMUTATIVE = 0x4000;
    private static final int NAME_HASH = 0x3fff;

    /** The arithmetic of a user operator, which must be associative. */
    @FunctionalInterface
    public interface Function {
        /**
         * Sets each element of {@code result} to that of {@code left} combined with that of {@code right}; {@code left}
         * comes from the lower ranks.
         *
         * <p>Each segment holds exactly {@code count} whole, packed elements, is aligned for any primitive, and overlaps
         * no other. They are an arbitrary chunk of the buffer, and valid only during the call. The function may run on
         * several threads at once, and must not call Gatun.
         */
        void combine(MemorySegment left, MemorySegment right, MemorySegment result, long count);
    }

    private final String name;
    private final int signature;
    private final @Nullable Function function;

    private Op(Operator builtIn) {
        name = builtIn.name();
        signature = builtIn.code();
        function = null;
    }

    private Op(String name, int flags, Function function) {
        this.name = name;
        this.signature = USER | flags | Math.floorMod(name.hashCode(), NAME_HASH);
        this.function = Objects.requireNonNull(function, "function");
    }

    /** An operator whose operands may be swapped. Every rank must give it the same {@code name}. */
    public static Op commutative(String name, Function function) {
        return new Op(name, COMMUTATIVE, function);
    }

    /** An operator that is always applied in rank order. Every rank must give it the same {@code name}. */
    public static Op nonCommutative(String name, Function function) {
        return new Op(name, 0, function);
    }

    /** Whether the operands may be swapped. */
    public boolean isCommutative() {
        return function == null || (signature & COMMUTATIVE) != 0;
    }

    /** A user operator's function, or null for a built-in one. */
    public @Nullable Function function() {
        return function;
    }

    /** A number from 1 to 65535 that is the same for this operator in every process. */
    public int signature() {
        return signature;
    }

    /** Words for a {@link #signature()}, such as {@code SUM}. */
    @SuppressWarnings("EnumOrdinal") // Codes are ordinals.
    public static String describe(int signature) {
        if ((signature & USER) != 0) {
            String order = (signature & COMMUTATIVE) != 0 ? "commutative" : "non-commutative";
            return "a " + order + " user operator (name hash " + (signature & NAME_HASH) + ")";
        }
        boolean known = signature > 0 && signature < Operator.values().length;
        return known ? Operator.values()[signature].name() : "unknown operator " + signature;
    }

    @Override
    public String toString() {
        return name;
    }
}
