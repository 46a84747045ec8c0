package dev.gatun.bench.data;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import dev.gatun.collectives.Datatype;
import java.lang.foreign.MemorySegment;

/** The element types of the benchmarks, under OSU's names. */
public enum ElementType {
    MPI_CHAR(1),
    MPI_INT(4),
    MPI_FLOAT(4),
    MPI_DOUBLE(8),
    BF16(2),
    FP16(2);

    private final int bytes;

    ElementType(int bytes) {
        this.bytes = bytes;
    }

    /** {@return the size of one element} */
    public int bytes() {
        return bytes;
    }

    /** {@return Gatun's name for the type} */
    public Datatype datatype() {
        return switch (this) {
            case MPI_CHAR -> Datatype.INT8;
            case MPI_INT -> Datatype.INT32;
            case MPI_FLOAT -> Datatype.FLOAT32;
            case MPI_DOUBLE -> Datatype.FLOAT64;
            case BF16 -> Datatype.BF16;
            case FP16 -> Datatype.FP16;
        };
    }

    /** Stores a whole number as element {@code index}, wrapping or rounding as a sum in this type does. */
    public void set(MemorySegment memory, long index, int value) {
        switch (this) {
            case MPI_CHAR -> memory.set(JAVA_BYTE, index, (byte) value);
            case MPI_INT -> memory.setAtIndex(JAVA_INT_UNALIGNED, index, value);
            case MPI_FLOAT -> memory.setAtIndex(JAVA_FLOAT_UNALIGNED, index, (float) value);
            case MPI_DOUBLE -> memory.setAtIndex(JAVA_DOUBLE_UNALIGNED, index, value);
            case BF16 -> memory.setAtIndex(JAVA_SHORT_UNALIGNED, index, nearestBf16((float) value));
            case FP16 -> memory.setAtIndex(JAVA_SHORT_UNALIGNED, index, Float.floatToFloat16((float) value));
        }
    }

    private static short nearestBf16(float value) {
        int bits = Float.floatToRawIntBits(value);
        return (short) ((bits + 0x7FFF + ((bits >>> 16) & 1)) >>> 16);
    }
}
