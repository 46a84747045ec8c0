package dev.gatun.collectives.reduce;

import dev.gatun.collectives.layout.Primitive;
import dev.gatun.collectives.layout.Primitive.Family;

/** The built-in operators and the types they apply to. */
public enum Operator {
    /** Keeps the right operand, which makes a loop a conversion. Not offered to users. */
    SECOND,
    SUM,
    PRODUCT,
    MIN,
    MAX,
    BITWISE_AND,
    BITWISE_OR,
    BITWISE_XOR,
    LOGICAL_AND,
    LOGICAL_OR,
    LOGICAL_XOR,
    MINLOC,
    MAXLOC;

    /** This operator's signature. */
    @SuppressWarnings("EnumOrdinal") // All ranks run one version.
    public int code() {
        return ordinal();
    }

    boolean isLogical() {
        return this == LOGICAL_AND || this == LOGICAL_OR || this == LOGICAL_XOR;
    }

    /** Throws unless this operator means something for {@code type}, the primitive of {@code datatype}. */
    void requireDefinedFor(Primitive type, Object datatype) {
        String needs =
                switch (this) {
                    case SECOND, SUM, PRODUCT, MIN, MAX -> {
                        if (type.isPair()) yield "plain numbers; pairs take MINLOC or MAXLOC";
                        yield type.family() == Family.RAW
                                ? "numbers; give the buffer a type such as INT8 or FLOAT32"
                                : "";
                    }
                    case BITWISE_AND, BITWISE_OR, BITWISE_XOR, LOGICAL_AND, LOGICAL_OR, LOGICAL_XOR ->
                        type.isPair() || type.family() == Family.FLOATING ? "an integer type or BYTE" : "";
                    case MINLOC, MAXLOC -> type.isPair() ? "" : "value/index pairs such as FLOAT64_INT64";
                };
        if (!needs.isEmpty()) {
            throw new IllegalArgumentException(this + " is not defined for " + datatype + ": it needs " + needs);
        }
    }
}
