package dev.gatun.collectives;

import static dev.gatun.collectives.Datatype.FLOAT32;
import static dev.gatun.collectives.Datatype.FLOAT64;
import static dev.gatun.collectives.Datatype.INT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.lang.foreign.MemorySegment;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class DatatypeTest {
    @Test
    void signaturesFollowThePackedContentAlone() {
        int four = Datatype.contiguous(4, INT32).signature();
        assertThat(Datatype.resized(Datatype.vector(2, 2, 9, INT32), 4).signature())
                .isEqualTo(four);
        assertThat(Datatype.indexed(new long[] {3, 1}, new long[] {5, 0}, INT32).signature())
                .isEqualTo(four);
        assertThat(Datatype.contiguous(4, FLOAT32).signature()).isNotEqualTo(four);
        assertThat(Datatype.describe(four)).isEqualTo("4 x INT32");
        assertThat(Datatype.describe(Datatype.BF16.signature())).isEqualTo("BF16");
        assertThat(Datatype.describe(-1)).startsWith("unknown");
    }

    @Test
    void hugeTypesStillHaveDistinctSignatures() {
        int signature = Datatype.contiguous(1L << 32, INT32).signature();
        assertThat(Datatype.contiguous(1L << 33, INT32).signature()).isNotEqualTo(signature);
        assertThat(Datatype.describe(signature)).startsWith("at least 67108864 x INT32");
    }

    @Test
    void theEndOfATrillionBlocksIsFoundAtOnce() {
        // A stride of 0 repeats the same three doubles.
        Buffer buffer = Buffer.of(new double[] {1, 2, 3}, Datatype.vector(1L << 40, 3, 0, FLOAT64), 1);
        double[] tail = new double[4];
        buffer.pack(buffer.byteSize() - 32, MemorySegment.ofArray(tail), 0, 32);
        assertThat(buffer.byteSize()).isEqualTo(24L << 40);
        assertThat(tail).containsExactly(3, 1, 2, 3);
    }

    @Test
    void overflowIsRefused() {
        assertRefused(() -> Datatype.contiguous(1L << 60, FLOAT64), "2^63");
        assertRefused(() -> Datatype.vector(1L << 31, 1, 1L << 31, FLOAT64), "2^63");
        assertRefused(() -> Datatype.indexed(new long[] {2}, new long[] {Long.MAX_VALUE}, INT32), "2^63");
        assertRefused(() -> FLOAT64.reach(1L << 61), "2^63");
    }

    @Test
    void badArgumentsAreNamed() {
        assertRefused(() -> Datatype.contiguous(-1, INT32), "count");
        assertRefused(() -> Datatype.vector(2, 1, -3, INT32), "stride");
        assertRefused(() -> Datatype.indexed(new long[] {1}, new long[] {-1}, INT32), "displacement");
        assertRefused(() -> Datatype.indexed(new long[2], new long[1], INT32), "one displacement per block");
        assertRefused(() -> Datatype.resized(INT32, 0), "extent");
    }

    static void assertRefused(ThrowingCallable call, String words) {
        assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining(words);
    }
}
