package dev.gatun.collectives.reduce;

import static dev.gatun.collectives.reduce.ReferenceArithmetic.awkwardData;
import static dev.gatun.collectives.reduce.ReferenceArithmetic.decode;
import static dev.gatun.collectives.reduce.ReferenceArithmetic.encode;
import static dev.gatun.collectives.reduce.ReferenceArithmetic.get;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.gatun.collectives.Datatype;
import dev.gatun.collectives.Op;
import dev.gatun.collectives.jit.Bits;
import dev.gatun.collectives.jit.MemoryKind;
import dev.gatun.collectives.layout.Primitive;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class KernelTest {
    private static final Op MATRIX_PRODUCT = Op.nonCommutative("matrix product", (left, right, result, count) -> {
        assertThat(new long[] {left.byteSize(), right.byteSize(), result.byteSize()})
                .containsOnly(16 * count);
        for (long i = 0; i < 4 * count; i++) {
            long row = i & -2;
            long column = i & ~2;
            int entry = left.getAtIndex(JAVA_INT, row) * right.getAtIndex(JAVA_INT, column)
                    + left.getAtIndex(JAVA_INT, row + 1) * right.getAtIndex(JAVA_INT, column + 2);
            result.setAtIndex(JAVA_INT, i, entry);
        }
    });

    private final SplittableRandom random = new SplittableRandom(5);

    @ParameterizedTest
    @EnumSource(names = {"FLOAT32", "FLOAT64", "BF16", "FP16"})
    void nanAndSignedZeroWinFromAnyPosition(Primitive type) {
        for (int position = 0; position < 4; position++) {
            double[] numbers = {1, 2, 3, 4};
            numbers[position] = Double.NaN;
            assertThat(fold(Op.MIN, type, numbers)).isNaN();
            assertThat(fold(Op.MAX, type, numbers)).isNaN();
            double[] zeros = new double[4];
            zeros[position] = -0.0;
            assertThat(1 / fold(Op.MIN, type, zeros)).isNegative();
            assertThat(1
                            / fold(
                                    Op.MAX,
                                    type,
                                    DoubleStream.of(zeros).map(x -> -x).toArray()))
                    .isPositive();
        }
    }

    @Test
    void shortSumsWrapAtEveryLength() {
        for (int length = 1; length <= 65; length++) {
            assertThat(foldBits(Op.SUM, Primitive.INT16, length, 16384, 16384)).isEqualTo(Short.MIN_VALUE);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"UINT8", "UINT16", "UINT32", "UINT64"})
    void allOnesIsTheLargestUnsignedValue(Primitive type) {
        for (int length : new int[] {1, 65}) {
            assertThat(foldBits(Op.MIN, type, length, 0, -1)).isZero();
            assertThat(foldBits(Op.MAX, type, length, 0, -1)).isEqualTo(-1);
        }
    }

    @Test
    void halvesAreRoundedOnce() {
        assertThat(fold(Op.SUM, Primitive.BF16, 256, 1, 1, 1, 1)).isEqualTo(260);
        assertThat(fold(Op.SUM, Primitive.FP16, 2048, 1, 1, 1, 1)).isEqualTo(2052);
        assertThat(fold(Op.SUM, Primitive.FP16, 65504, 65504, -65504)).isEqualTo(65504);
    }

    @Test
    void foldsGoFromLeftToRight() {
        assertThat(fold(Op.SUM, Primitive.FLOAT64, 1e16, 1, -1e16, 1)).isEqualTo(1);
    }

    @ParameterizedTest
    @EnumSource(names = {"INT8", "FLOAT64", "BF16", "FP16"})
    void foldingIntoAnyInputEqualsTheAccumulatorSteps(Primitive type) {
        Kernel kernel = Kernel.of(Op.SUM, datatype(type));
        assertThat(kernel.widens()).isEqualTo(type.bytes() == 2);
        int count = 8192 / (int) kernel.accumulatorBytes() + 70;
        for (int k = 2; k <= 5; k++) {
            for (int target = 0; target < k; target++) {
                MemorySegment[] in = new MemorySegment[k];
                long[] offsets = random.longs(k, 0, 9).toArray();
                MemorySegment sum = MemoryKind.NATIVE.allocate(8 * count);
                MemorySegment term = MemoryKind.NATIVE.allocate(8 * count);
                for (int i = 0; i < k; i++) {
                    in[i] = awkwardData(type, MemoryKind.NATIVE, (int) offsets[i], count, random);
                    kernel.widen(in[i], offsets[i], i == 0 ? sum : term, 0, count);
                    if (i > 0) kernel.accumulators().combine(sum, 0, term, 0, sum, 0, count);
                }
                kernel.narrow(sum, 0, term, 0, count);

                kernel.fold(in, offsets, k, in[target], offsets[target], count);

                long bytes = (long) count * type.bytes();
                assertThat(in[target].asSlice(offsets[target], bytes).mismatch(term.asSlice(0, bytes)))
                        .isEqualTo(-1);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = ".*_.*")
    void locationsAreTheLowestIndexOfTheExtreme(Primitive type) {
        assertThat(locate(Op.MINLOC, type, 5, -2, 7, -2, 7)).isEqualTo(3);
        assertThat(locate(Op.MAXLOC, type, 5, -2, 7, -2, 7)).isEqualTo(4);
        if (type.family() != Primitive.Family.FLOATING) return;
        assertThat(locate(Op.MINLOC, type, 1, Double.NaN, Double.NaN, 0)).isEqualTo(2);
        assertThat(locate(Op.MAXLOC, type, Double.NaN, 9)).isZero();
        assertThat(locate(Op.MINLOC, type, -0.0, 0.0)).isZero();
        assertThat(locate(Op.MAXLOC, type, 0.0, -0.0)).isZero();
    }

    @Test
    void userOperatorsKeepTheirOrderInPlaceAndUnaligned() {
        Kernel kernel = Kernel.of(MATRIX_PRODUCT, Datatype.vector(4, 1, 100, Datatype.INT32));
        assertThat(kernel.isCommutative()).isFalse();
        assertThat(kernel.elementBytes()).isEqualTo(16);
        int[][] factors = {{1, 2, 3, 4}, {0, 1, 1, 0}, {2, 0, 1, 1}};
        int[][] products = {{1, 2, 3, 4}, {2, 1, 4, 3}, {5, 1, 11, 3}};
        int count = 700;
        for (int k = 1; k <= 3; k++) {
            for (int target = 0; target < k; target++) {
                MemorySegment[] in = new MemorySegment[k];
                for (int i = 0; i < k; i++) in[i] = matrices(factors[i], count);
                kernel.fold(in, new long[] {1, 1, 1}, k, in[target], 1, count);
                assertThat(in[target].mismatch(matrices(products[k - 1], count)))
                        .isEqualTo(-1);
            }
        }
    }

    @Test
    void userOperatorsSeeWholeElementsHoweverLarge() {
        Op reverse = Op.commutative("reverse", (left, right, result, count) -> {
            assertThat(count).isOne();
            result.setAtIndex(JAVA_INT, 0, right.getAtIndex(JAVA_INT, 9999));
        });
        int[] values = new int[20_000];
        Arrays.setAll(values, i -> i);
        MemorySegment data = MemorySegment.ofArray(values);
        Kernel.of(reverse, Datatype.contiguous(10_000, Datatype.INT32)).combine(data, 0, data, 0, data, 0, 2);
        assertThat(new int[] {values[0], values[10_000]}).containsExactly(9999, 19_999);
    }

    @Test
    void builtInOperatorsSeeThePrimitivesOfADerivedType() {
        assertThat(Kernel.of(Op.SUM, Datatype.vector(3, 2, 5, Datatype.FLOAT64)))
                .isSameAs(Kernel.of(Op.SUM, Datatype.FLOAT64));
    }

    @Test
    void senselessPairsAreRefusedByName() {
        assertRefused(Op.SUM, Datatype.BYTE, "INT8");
        assertRefused(Op.BITWISE_XOR, Datatype.contiguous(2, Datatype.FLOAT32), "integer");
        assertRefused(Op.LOGICAL_OR, Datatype.BF16, "integer");
        assertRefused(Op.MINLOC, Datatype.INT32, "pairs");
        assertRefused(Op.MAX, Datatype.INT32_INT32, "MAXLOC");
    }

    @Test
    void operatorSignaturesFitSixteenBitsAndTurnIntoWords() {
        Op swapped = Op.commutative("matrix product", MATRIX_PRODUCT.function());
        Op renamed = Op.nonCommutative("other", MATRIX_PRODUCT.function());
        assertThat(new int[] {Op.SUM.signature(), MATRIX_PRODUCT.signature(), swapped.signature(), renamed.signature()})
                .doesNotHaveDuplicates();
        assertThat(swapped.signature()).isBetween(1, 0xffff);
        assertThat(Op.describe(Op.MAXLOC.signature())).isEqualTo("MAXLOC");
        assertThat(Op.describe(MATRIX_PRODUCT.signature())).startsWith("a non-commutative user operator");
        assertThat(Op.describe(0)).startsWith("unknown");
    }

    private static void assertRefused(Op op, Datatype type, String remedy) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Kernel.of(op, type))
                .withMessageContainingAll(op.toString(), type.toString(), remedy);
    }

    /** Copies of one matrix, from byte 1 on. */
    private static MemorySegment matrices(int[] matrix, int count) {
        MemorySegment data = MemorySegment.ofArray(new byte[1 + 16 * count]);
        for (long i = 0; i < count; i++) MemorySegment.copy(MemorySegment.ofArray(matrix), 0, data, 1 + 16 * i, 16);
        return data;
    }

    /** The position of the winner, when indexes fall as positions rise. */
    private static long locate(Op op, Primitive type, double... values) {
        Primitive value = type.valueBytes() == Float.BYTES ? Primitive.FLOAT32 : Primitive.FLOAT64;
        MemorySegment[] in = new MemorySegment[values.length];
        for (int i = 0; i < in.length; i++) {
            in[i] = MemoryKind.BYTES.allocate(16);
            long bits = type.family() == Primitive.Family.FLOATING ? encode(value, values[i]) : (long) values[i];
            Bits.set(in[i], 0, type.valueBytes(), bits + (Double.isNaN(values[i]) ? i : 0));
            Bits.set(in[i], type.valueBytes(), type.indexBytes(), -i);
        }
        Kernel.of(op, datatype(type)).fold(in, new long[in.length], in.length, in[0], 0, 1);
        return -Bits.get(in[0], type.valueBytes(), type.indexBytes());
    }

    private static double fold(Op op, Primitive type, double... values) {
        long[] bits =
                DoubleStream.of(values).mapToLong(value -> encode(type, value)).toArray();
        return decode(type, foldBits(op, type, 1025, bits));
    }

    /** Folds inputs that each repeat one value, and returns the value that the result repeats. */
    private static long foldBits(Op op, Primitive type, int length, long... values) {
        MemorySegment[] in = new MemorySegment[values.length];
        for (int i = 0; i < in.length; i++) {
            in[i] = MemoryKind.NATIVE.allocate(8 * length);
            for (long j = 0; j < length; j++) Bits.set(in[i], j * type.bytes(), type.bytes(), values[i]);
        }
        MemorySegment out = MemoryKind.NATIVE.allocate(8 * length);
        Kernel.of(op, datatype(type)).fold(in, new long[in.length], in.length, out, 0, length);
        long[] results = LongStream.range(0, length)
                .map(i -> get(out, 0, type, i))
                .distinct()
                .toArray();
        assertThat(results).hasSize(1);
        return results[0];
    }

    private static Datatype datatype(Primitive type) {
        try {
            return (Datatype) Datatype.class.getField(type.name()).get(null);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("No datatype for " + type, e);
        }
    }
}
