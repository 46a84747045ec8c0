package dev.gatun.collectives;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.collectives.cases.Content;
import dev.gatun.collectives.cases.Scenarios;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The values at which other libraries' collectives have gone wrong, on every algorithm. */
class ExactResultsTest {
    private static void onEveryAlgorithm(Collective collective, int ranks, Consumer<Communicator> check) {
        Communicator.runThreads(ranks, world -> {
            for (String algorithm : Scenarios.algorithmsOf(collective)) {
                world.setAlgorithm(collective, algorithm);
                check.accept(world);
            }
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8, 9})
    void nobodyLeavesABarrierBeforeTheLastRankEnters(int ranks) {
        AtomicInteger entered = new AtomicInteger();
        Communicator.runThreads(ranks, world -> {
            int rounds = 0;
            for (String algorithm : Scenarios.algorithmsOf(Collective.BARRIER)) {
                world.setAlgorithm(Collective.BARRIER, algorithm);
                for (int late = 0; late < ranks; late++) {
                    LockSupport.parkNanos(world.rank() == late ? 3_000_000 : 0);
                    entered.incrementAndGet();
                    world.barrier();
                    assertThat(entered.get()).isGreaterThanOrEqualTo(++rounds * ranks);
                }
            }
        });
    }

    @Test
    void emptyBlocksAreLegalAndTheResultInPlaceIsAtTheStart() {
        onEveryAlgorithm(Collective.REDUCE_SCATTER, 3, world -> {
            int[] values = {1, 2, 3, 4, 5};
            world.reduceScatter(Buffer.of(values), Blocks.of(0, 5, 0), Op.SUM);
            if (world.rank() == 1) {
                assertThat(values).containsExactly(3, 6, 9, 12, 15);
            }
            int[] fewerThanRanks = {10, 20};
            world.reduceScatter(Buffer.of(fewerThanRanks), Blocks.of(1, 0, 1), Op.SUM);
            if (world.rank() != 1) {
                assertThat(fewerThanRanks[0]).isEqualTo(world.rank() == 0 ? 30 : 60);
            }
            Buffer empty = Buffer.of(new int[0]);
            world.reduceScatter(empty, empty, Blocks.of(0, 0, 0), Op.SUM);
        });
    }

    @Test
    void nanAndNegativeZeroWinWhicheverRankHoldsThem() {
        onEveryAlgorithm(Collective.ALLREDUCE, 4, world -> {
            for (int holder = 0; holder < world.size(); holder++) {
                boolean holds = world.rank() == holder;
                for (Op op : new Op[] {Op.MIN, Op.MAX}) {
                    float winningZero = op == Op.MIN ? -0f : 0f;
                    float[] mine = {holds ? Float.NaN : world.rank() + 1, holds ? winningZero : -winningZero};
                    short[] brain = {(short) (Float.floatToIntBits(mine[0]) >> 16), Content.toBf16(mine[1])};
                    short[] half = {Float.floatToFloat16(mine[0]), Float.floatToFloat16(mine[1])};
                    world.allreduce(mine, op);
                    world.allreduce(Buffer.of(brain, Datatype.BF16), op);
                    world.allreduce(Buffer.of(half, Datatype.FP16), op);
                    float[] expected = {Float.NaN, winningZero};
                    assertThat(mine).isEqualTo(expected);
                    assertThat(new float[] {Float.intBitsToFloat(brain[0] << 16), Float.intBitsToFloat(brain[1] << 16)})
                            .isEqualTo(expected);
                    assertThat(new float[] {Float.float16ToFloat(half[0]), Float.float16ToFloat(half[1])})
                            .isEqualTo(expected);
                }
            }
        });
    }

    @Test
    void integersWrapAtEveryLengthAndUnsignedOnesCompareUnsigned() {
        onEveryAlgorithm(Collective.ALLREDUCE, 2, world -> {
            for (int length = 1; length <= 65; length++) {
                short[] values = new short[length];
                Arrays.fill(values, (short) 16384);
                world.allreduce(Buffer.of(values), Op.SUM);
                assertThat(values).containsOnly(Short.MIN_VALUE);
            }
            long[] extreme = {-world.rank()};
            world.allreduce(Buffer.of(extreme, Datatype.UINT64), Op.MIN);
            assertThat(extreme).containsExactly(0);
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {4, 7})
    void aFloatSumHasTheSameBitsOnEveryRankAndInEveryRun(int ranks) {
        double[] terms = {1e16, 1, -1e16, 1};
        onEveryAlgorithm(Collective.ALLREDUCE, ranks, world -> {
            SplittableRandom delays = new SplittableRandom(world.rank());
            for (int length : new int[] {9, 20_001}) {
                Set<Integer> seen = new HashSet<>();
                for (int run = 0; run < 5; run++) {
                    double[] values = new double[length];
                    Arrays.setAll(values, i -> terms[(i + world.rank()) % terms.length]);
                    LockSupport.parkNanos(delays.nextInt(300_000));
                    world.allreduce(values, Op.SUM);
                    Arrays.stream(world.allgather(Arrays.hashCode(values))).forEach(seen::add);
                }
                assertThat(seen).hasSize(1);
            }
        });
    }

    @Test
    void halfPrecisionIsRoundedOnce() {
        for (Collective collective : new Collective[] {Collective.ALLREDUCE, Collective.REDUCE_SCATTER_BLOCK}) {
            onEveryAlgorithm(collective, 5, world -> {
                short[] brain = new short[5];
                short[] half = new short[5];
                Arrays.fill(brain, Content.toBf16(world.rank() == 0 ? 256 : 1));
                Arrays.fill(half, Float.floatToFloat16(world.rank() == 0 ? 2048 : 1));
                for (Buffer buffer : new Buffer[] {Buffer.of(brain, Datatype.BF16), Buffer.of(half, Datatype.FP16)}) {
                    if (collective == Collective.ALLREDUCE) {
                        world.allreduce(buffer, Op.SUM);
                    } else {
                        world.reduceScatterBlock(buffer, Op.SUM);
                    }
                }
                assertThat(brain[0]).isEqualTo(Content.toBf16(260));
                assertThat(half[0]).isEqualTo(Float.floatToFloat16(2052));
            });
        }
    }
}
