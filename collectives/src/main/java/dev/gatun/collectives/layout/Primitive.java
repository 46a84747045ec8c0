package dev.gatun.collectives.layout;

/** What every datatype is made of: a number, or a number followed by an index. Ordinals travel in signatures. */
public enum Primitive {
    BYTE(1, Family.RAW),
    INT8(1, Family.SIGNED),
    INT16(2, Family.SIGNED),
    INT32(4, Family.SIGNED),
    INT64(8, Family.SIGNED),
    UINT8(1, Family.UNSIGNED),
    UINT16(2, Family.UNSIGNED),
    UINT32(4, Family.UNSIGNED),
    UINT64(8, Family.UNSIGNED),
    FLOAT32(4, Family.FLOATING),
    FLOAT64(8, Family.FLOATING),
    BF16(2, Family.FLOATING),
    FP16(2, Family.FLOATING),
    FLOAT32_INT32(4, Family.FLOATING, 4),
    FLOAT64_INT32(8, Family.FLOATING, 4),
    FLOAT64_INT64(8, Family.FLOATING, 8),
    INT32_INT32(4, Family.SIGNED, 4),
    INT64_INT32(8, Family.SIGNED, 4),
    INT64_INT64(8, Family.SIGNED, 8);

    /** How a value's bits are read. */
    public enum Family {
        RAW,
        SIGNED,
        UNSIGNED,
        FLOATING
    }

    /** The low bits of a datatype's signature that hold its primitive's ordinal. */
    public static final int SIGNATURE_BITS = 5;

    private final int valueBytes;
    private final Family family;
    private final int indexBytes;

    Primitive(int valueBytes, Family family) {
        this(valueBytes, family, 0);
    }

    Primitive(int valueBytes, Family family, int indexBytes) {
        this.valueBytes = valueBytes;
        this.family = family;
        this.indexBytes = indexBytes;
    }

    /** The {@link #code} of the primitive in a datatype's signature. */
    public static int codeIn(int signature) {
        return signature & ((1 << SIGNATURE_BITS) - 1);
    }

    /** This primitive's number in signatures. */
    @SuppressWarnings("EnumOrdinal") // All ranks run one version.
    public int code() {
        return ordinal();
    }

    /** The packed size. */
    public int bytes() {
        return valueBytes + indexBytes;
    }

    public int valueBytes() {
        return valueBytes;
    }

    /** Zero unless this is a pair. */
    public int indexBytes() {
        return indexBytes;
    }

    public Family family() {
        return family;
    }

    public boolean isPair() {
        return indexBytes > 0;
    }

    /** The type in which partial results are kept. */
    public Primitive accumulator() {
        return this == BF16 || this == FP16 ? FLOAT32 : this;
    }
}
