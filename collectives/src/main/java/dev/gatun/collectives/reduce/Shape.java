package dev.gatun.collectives.reduce;

import dev.gatun.collectives.jit.MemoryKind;
import dev.gatun.collectives.jit.Template;
import dev.gatun.collectives.layout.Primitive;
import java.lang.invoke.MethodHandles;
import java.util.Optional;

/**
 * All that a {@link Loop} is specialised for. The three types differ only where BF16 or FP16 meets its accumulator, and
 * then the left one is the accumulator.
 */
record Shape(
        Operator op,
        Primitive left,
        Primitive right,
        Primitive out,
        MemoryKind leftKind,
        MemoryKind rightKind,
        MemoryKind outKind) {

    private static final Template<Loop> SCALAR = template("ScalarLoop");
    private static final Template<Loop> PAIR = template("PairLoop");
    private static final Template<Loop> ARRAY = template("ArrayLoop");
    private static final Template<Loop> VECTOR = template("VectorLoop");
    private static final Template<Loop> HALVES = template("HalvesLoop");

    private static Template<Loop> template(String name) {
        return new Template<>(MethodHandles.lookup(), name, Loop.class);
    }

    /** The type in which the arithmetic is done. */
    Primitive lane() {
        return out.accumulator();
    }

    /** The loop that does every element, passing what it can to an {@link AdaptiveLoop}. */
    Loop completeLoop() {
        return (out.isPair() ? PAIR : SCALAR).specialise(this);
    }

    Loop arrayLoop() {
        return ARRAY.specialise(this);
    }

    /** Needs the vector module. Empty where the array loop is the best there is. */
    Optional<Loop> vectorLoop() {
        if (left == lane()) return Optional.of(VECTOR.specialise(this));
        return out == Primitive.BF16 || op == Operator.SUM ? Optional.of(HALVES.specialise(this)) : Optional.empty();
    }
}
