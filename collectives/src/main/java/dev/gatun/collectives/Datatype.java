package dev.gatun.collectives;

import dev.gatun.collectives.layout.Layout;
import dev.gatun.collectives.layout.Primitive;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What one element of a {@link Buffer} holds, and where its bytes lie.
 *
 * <p>Element {@code i} starts {@code i * extent()} bytes into the memory. Only its <em>packed</em> form travels: its
 * {@link #size()} bytes in order, without gaps. Two ranks may therefore use different layouts of the same content.
 *
 * <p>Datatypes are immutable, need no commit or release, and may be shared between threads. A factory throws {@link
 * IllegalArgumentException} for a negative argument or a size beyond {@code long}.
 */
public final class Datatype {
    /** Bytes with no numeric meaning. */
    public static final Datatype BYTE = new Datatype(Primitive.BYTE);
    /** Java's {@code byte}. */
    public static final Datatype INT8 = new Datatype(Primitive.INT8);
    /** Java's {@code short}. */
    public static final Datatype INT16 = new Datatype(Primitive.INT16);
    /** Java's {@code int}. */
    public static final Datatype INT32 = new Datatype(Primitive.INT32);
    /** Java's {@code long}. */
    public static final Datatype INT64 = new Datatype(Primitive.INT64);
    /** A {@code byte} read as unsigned. */
    public static final Datatype UINT8 = new Datatype(Primitive.UINT8);
    /** A {@code short} read as unsigned. */
    public static final Datatype UINT16 = new Datatype(Primitive.UINT16);
    /** An {@code int} read as unsigned. */
    public static final Datatype UINT32 = new Datatype(Primitive.UINT32);
    /** A {@code long} read as unsigned. */
    public static final Datatype UINT64 = new Datatype(Primitive.UINT64);
    /** Java's {@code float}. */
    public static final Datatype FLOAT32 = new Datatype(Primitive.FLOAT32);
    /** Java's {@code double}. */
    public static final Datatype FLOAT64 = new Datatype(Primitive.FLOAT64);
    /** bfloat16, the upper half of a {@code float}. Reductions accumulate in float32 and round once. */
    public static final Datatype BF16 = new Datatype(Primitive.BF16);
    /** IEEE binary16, as from {@link Float#floatToFloat16}. Reductions accumulate in float32 and round once. */
    public static final Datatype FP16 = new Datatype(Primitive.FP16);
    /** A {@code float} value and an {@code int} index, for {@link Op#MINLOC} and {@link Op#MAXLOC}. */
    public static final Datatype FLOAT32_INT32 = new Datatype(Primitive.FLOAT32_INT32);
    /** A {@code double} value and an {@code int} index, padded to 16 bytes as in C. */
    public static final Datatype FLOAT64_INT32 = new Datatype(Primitive.FLOAT64_INT32);
    /** A {@code double} value and a {@code long} index. */
    public static final Datatype FLOAT64_INT64 = new Datatype(Primitive.FLOAT64_INT64);
    /** An {@code int} value and an {@code int} index. */
    public static final Datatype INT32_INT32 = new Datatype(Primitive.INT32_INT32);
    /** A {@code long} value and an {@code int} index, padded to 16 bytes as in C. */
    public static final Datatype INT64_INT32 = new Datatype(Primitive.INT64_INT32);
    /** A {@code long} value and a {@code long} index. */
    public static final Datatype INT64_INT64 = new Datatype(Primitive.INT64_INT64);

    /** A signature holds smaller counts of primitives exactly, and larger ones as this bit plus a hash. */
    private static final int HASHED = 1 << (Integer.SIZE - Primitive.SIGNATURE_BITS - 1);

    /** The largest prime below {@link #HASHED}: counts that differ by a power of two still differ in their hash. */
    private static final int HASH_MODULUS = HASHED - 5;

    private final Primitive content;
    private final @Nullable Datatype base;
    private final Layout layout;
    private final long extent;
    private final int signature;
    private final String name;

    private Datatype(Primitive content) {
        this(
                content,
                null,
                Layout.dense(content.bytes()),
                content.valueBytes() * (content.isPair() ? 2L : 1L),
                content.name());
    }

    private Datatype(Primitive content, @Nullable Datatype base, Layout layout, long extent, String name) {
        this.content = content;
        this.base = base;
        this.layout = layout;
        this.extent = extent;
        this.name = name;
        long primitives = layout.size() / content.bytes();
        int count = (int) (primitives < HASHED ? primitives : HASHED + primitives % HASH_MODULUS);
        this.signature = (count << Primitive.SIGNATURE_BITS) | content.code();
    }

    /** {@code count} consecutive elements of {@code type}. */
    public static Datatype contiguous(long count, Datatype type) {
        String name = "contiguous(" + count + ", " + type + ")";
        requireNotNegative(name, "count", count);
        return checked(
                name,
                () -> type.derive(
                        name, type.layout.repeat(count, type.extent), Math.multiplyExact(count, type.extent)));
    }

    /**
     * {@code count} blocks of {@code blockLength} elements of {@code type}, whose starts are {@code stride} elements
     * apart. The extent ends with the last block.
     */
    public static Datatype vector(long count, long blockLength, long stride, Datatype type) {
        String name = "vector(" + count + ", " + blockLength + ", " + stride + ", " + type + ")";
        requireNotNegative(name, "count", count);
        requireNotNegative(name, "block length", blockLength);
        requireNotNegative(name, "stride", stride);
        return checked(name, () -> {
            Layout block = type.layout.repeat(blockLength, type.extent);
            long elements = Layout.dense(blockLength).reach(count, stride);
            return type.derive(
                    name,
                    block.repeat(count, Math.multiplyExact(stride, type.extent)),
                    Math.multiplyExact(elements, type.extent));
        });
    }

    /**
     * Blocks of {@code blockLengths[i]} elements of {@code type} that start {@code displacements[i]} elements in, packed
     * in the order given. As in MPI, the extent runs from the start of the lowest block to the end of the highest. The
     * arrays are copied.
     */
    public static Datatype indexed(long[] blockLengths, long[] displacements, Datatype type) {
        if (blockLengths.length != displacements.length) {
            throw new IllegalArgumentException("An indexed datatype needs one displacement per block, but got "
                    + blockLengths.length + " block lengths and " + displacements.length + " displacements");
        }
        String name = "indexed(" + blockLengths.length + " blocks, " + type + ")";
        return checked(name, () -> {
            long lowest = Long.MAX_VALUE;
            long highest = 0;
            for (int i = 0; i < blockLengths.length; i++) {
                requireNotNegative(name, "block length", blockLengths[i]);
                requireNotNegative(name, "displacement", displacements[i]);
                if (blockLengths[i] == 0) continue;
                lowest = Math.min(lowest, displacements[i]);
                highest = Math.max(highest, Math.addExact(displacements[i], blockLengths[i]));
            }
            return type.derive(
                    name,
                    type.layout.index(blockLengths, displacements, type.extent),
                    Math.multiplyExact(Math.max(0, highest - lowest), type.extent));
        });
    }

    /**
     * {@code type} with consecutive elements {@code extentBytes} apart. A larger extent leaves gaps; a smaller one
     * interleaves the elements, as for the columns of a matrix.
     */
    public static Datatype resized(Datatype type, long extentBytes) {
        String name = "resized(" + type + ", " + extentBytes + ")";
        if (extentBytes <= 0) {
            throw new IllegalArgumentException(name + ": the extent must be at least 1 byte");
        }
        return type.derive(name, type.layout, extentBytes);
    }

    /** The bytes of data in one element. */
    public long size() {
        return layout.size();
    }

    /** The bytes from the start of one element to the start of the next. */
    public long extent() {
        return extent;
    }

    /** The bytes of memory that {@code count} elements need. */
    public long reach(long count) {
        requireNotNegative(name, "count", count);
        try {
            return layout.reach(count, extent);
        } catch (ArithmeticException e) {
            throw tooLarge(count + " elements of " + name, e);
        }
    }

    /** The predefined type that this one is built from, or this one if it is predefined. */
    public Datatype primitive() {
        return base == null ? this : base;
    }

    /** A number that is the same, in every process, for types whose elements have the same packed content. */
    public int signature() {
        return signature;
    }

    /** Words for a {@link #signature()}, such as {@code FLOAT32} or {@code 4 x INT32}. */
    @SuppressWarnings("EnumOrdinal") // Codes are ordinals.
    public static String describe(int signature) {
        int code = Primitive.codeIn(signature);
        if (code >= Primitive.values().length) return "unknown datatype 0x" + Integer.toHexString(signature);
        String primitive = Primitive.values()[code].name();
        int count = signature >>> Primitive.SIGNATURE_BITS;
        if (count >= HASHED) return "at least " + HASHED + " x " + primitive + " (hash " + (count - HASHED) + ")";
        return count == 1 ? primitive : count + " x " + primitive;
    }

    @Override
    public String toString() {
        return name;
    }

    Primitive content() {
        return content;
    }

    /** The layout of {@code count} elements. */
    Layout layout(long count) {
        try {
            return layout.repeat(count, extent);
        } catch (ArithmeticException e) {
            throw tooLarge(count + " elements of " + name, e);
        }
    }

    private Datatype derive(String derivedName, Layout derivedLayout, long derivedExtent) {
        return new Datatype(content, primitive(), derivedLayout, derivedExtent, derivedName);
    }

    private static Datatype checked(String name, Supplier<Datatype> factory) {
        try {
            return factory.get();
        } catch (ArithmeticException e) {
            throw tooLarge(name, e);
        }
    }

    private static IllegalArgumentException tooLarge(String what, ArithmeticException cause) {
        return new IllegalArgumentException(what + " would span more than 2^63 - 1 bytes", cause);
    }

    private static void requireNotNegative(String name, String what, long value) {
        if (value < 0) {
            throw new IllegalArgumentException(name + ": the " + what + " must not be negative, but is " + value);
        }
    }
}
