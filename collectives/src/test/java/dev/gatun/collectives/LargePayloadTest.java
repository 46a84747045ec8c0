package dev.gatun.collectives;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.collectives.cases.Scenarios;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * reduce_scatter_block on real payloads of more than 2^31 elements, and of more than 2^31 bytes of wider ones. The ranks
 * read one input, each from its own start, so that about 7 GiB is enough.
 */
@Tag("lab")
@Timeout(300)
class LargePayloadTest {
    private static final int RANKS = 3;
    private static final List<String> ALGORITHMS =
            List.of("linear", "recursive_doubling", "recursive_halving", "butterfly", Scenarios.AUTO);

    /** A prime, so that an offset that is wrong by any power of two shows. */
    private static final int PERIOD = 1_000_003;

    private static final byte GAP = 0x77;

    private static void repeat(MemorySegment period, MemorySegment target) {
        for (long at = 0; at < target.byteSize(); at += period.byteSize()) {
            MemorySegment.copy(period, 0, target, at, Math.min(period.byteSize(), target.byteSize() - at));
        }
    }

    private static void assertRepeats(MemorySegment period, MemorySegment actual, String what) {
        for (long at = 0; at < actual.byteSize(); at += period.byteSize()) {
            long bytes = Math.min(period.byteSize(), actual.byteSize() - at);
            assertThat(MemorySegment.mismatch(actual, at, at + bytes, period, 0, bytes))
                    .as("the first wrong byte after %d in %s", at, what)
                    .isEqualTo(-1);
        }
    }

    private static void onEveryAlgorithm(Communicator world, Buffer in, Datatype type, MemorySegment expectedPeriod) {
        try (Arena arena = Arena.ofShared()) {
            long block = in.count() / RANKS;
            MemorySegment out = arena.allocate(block * type.extent());
            for (String algorithm : ALGORITHMS) {
                out.fill(GAP);
                world.setAlgorithm(Collective.REDUCE_SCATTER_BLOCK, algorithm);
                world.reduceScatterBlock(in, Buffer.of(out, type, block), Op.SUM);
                assertThat(algorithm).isIn(world.lastAlgorithm(), Scenarios.AUTO);
                assertThat(world.dispatcher.schedules().scratchBytes()).isLessThanOrEqualTo(64 << 20);
                assertRepeats(expectedPeriod, out, algorithm + " on rank " + world.rank());
            }
        }
    }

    @ParameterizedTest(name = "one byte in every {0}")
    @ValueSource(ints = {1, 2})
    void moreThanTwoToThe31Elements(int stride) {
        long block = (1L << 31) / RANKS + 1001;
        Datatype type = Datatype.resized(Datatype.INT8, stride);
        byte[] period = new byte[PERIOD * stride];
        new SplittableRandom(stride).nextBytes(period);
        try (Arena arena = Arena.ofShared()) {
            MemorySegment input = arena.allocate((block * RANKS + RANKS) * stride);
            repeat(MemorySegment.ofArray(period), input);
            Communicator.runThreads(RANKS, world -> {
                MemorySegment expected =
                        MemorySegment.ofArray(new byte[period.length]).fill(GAP);
                for (int i = 0; i < PERIOD; i++) {
                    int sum = 0;
                    for (int rank = 0; rank < RANKS; rank++) {
                        sum += period[(int) ((world.rank() * block + i + rank) % PERIOD) * stride];
                    }
                    expected.set(JAVA_BYTE, (long) i * stride, (byte) sum);
                }
                Buffer in =
                        Buffer.of(input.asSlice((long) world.rank() * stride).asReadOnly(), type, block * RANKS);
                assertThat(in.count()).isGreaterThan(1L << 31);
                onEveryAlgorithm(world, in, type, expected);
            });
        }
    }

    @Test
    void moreThanTwoGibibytesOfDoubles() {
        long block = (1L << 28) / RANKS + 1001;
        double[] period = new SplittableRandom(3).ints(PERIOD).asDoubleStream().toArray();
        try (Arena arena = Arena.ofShared()) {
            MemorySegment input = arena.allocate(JAVA_DOUBLE, block * RANKS + RANKS);
            repeat(MemorySegment.ofArray(period), input);
            Communicator.runThreads(RANKS, world -> {
                double[] expected = new double[PERIOD];
                for (int i = 0; i < PERIOD; i++) {
                    for (int rank = 0; rank < RANKS; rank++) {
                        expected[i] += period[(int) ((world.rank() * block + i + rank) % PERIOD)];
                    }
                }
                MemorySegment mine = input.asSlice((long) world.rank() * Double.BYTES);
                Buffer in = Buffer.of(mine, Datatype.FLOAT64, block * RANKS);
                onEveryAlgorithm(world, in, Datatype.FLOAT64, MemorySegment.ofArray(expected));
            });
        }
    }
}
