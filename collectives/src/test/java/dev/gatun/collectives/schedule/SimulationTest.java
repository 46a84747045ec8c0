package dev.gatun.collectives.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.collectives.Buffer;
import dev.gatun.collectives.Collective;
import dev.gatun.collectives.Datatype;
import dev.gatun.collectives.Op;
import dev.gatun.collectives.Tree;
import dev.gatun.collectives.cases.Content;
import dev.gatun.collectives.cases.Scenario;
import dev.gatun.collectives.cases.Scenarios;
import dev.gatun.collectives.engine.Algorithm;
import dev.gatun.collectives.engine.Call;
import dev.gatun.collectives.engine.SelectionTable;
import dev.gatun.collectives.reduce.Kernel;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Schedules at rank counts that no test machine has, with their costs as docs/collectives.md gives them. */
class SimulationTest {
    /** Not a power of two: the hypercube has 1,024 corners, and 6 pairs of ranks share one. */
    private static final int P = 1030;

    private static final int CORNERS = 1024;
    private static final int PAIRS = P - CORNERS;
    private static final int LOG = 10;
    private static final int PER_HOST = 10;
    private static final int HOSTS = P / PER_HOST;
    private static final long UNKNOWN = -1;

    /** {@code elements} is the sum over all messages. */
    private record Cost(Collective collective, String algorithm, int count, long messages, long elements) {}

    /** In a binomial tree from root 0, a block passes one hop for each bit that is set in its rank. */
    private static long hops() {
        return IntStream.range(0, P).map(Integer::bitCount).sum();
    }

    /** A run of blocks that wraps is two messages. */
    private static long bruckMessages() {
        return IntStream.rangeClosed(0, LOG)
                .map(round -> P + Math.min(1 << round, P - (1 << round)) - 1)
                .sum();
    }

    static Stream<Cost> costs() {
        long edges = P - 1;
        long allPairs = (long) P * edges;
        long cube = (long) CORNERS * LOG + 2 * PAIRS;
        long halving = (CORNERS - 1L) * P + (long) PAIRS * P + PAIRS;
        long mirrors = CORNERS - (1 << (LOG / 2));
        // Of the corners that hold two blocks, only corner 0 is its own mirror image.
        long mirrored = mirrors + PAIRS - 1;
        long scan = IntStream.rangeClosed(0, LOG).map(round -> P - (1 << round)).sum();
        // In round k, all corners but 2 * 2^k have blocks below the pair of groups, and as many have blocks above.
        long doubling = IntStream.range(0, LOG)
                        .map(k -> CORNERS + 2 * (CORNERS - (2 << k)))
                        .sum()
                + 2L * PAIRS;
        long doubled = IntStream.range(0, LOG)
                .mapToLong(k -> (long) P * (CORNERS - (2 << k) + 1))
                .sum();
        return Stream.of(
                new Cost(Collective.BARRIER, "dissemination", 0, (LOG + 1L) * P, 0),
                new Cost(Collective.BCAST, "tree", 5, edges, 5 * edges),
                new Cost(Collective.BCAST, "binomial", 5, edges, 5 * edges),
                new Cost(Collective.BCAST, "pipelined", 40_000, 2 * edges, 40_000 * edges),
                new Cost(Collective.BCAST, "scatter_allgather", P, edges + edges * edges, hops() + edges * edges),
                new Cost(Collective.BCAST_REDUCE, "tree", 1, 2 * edges, (3 + 1) * edges),
                new Cost(Collective.REDUCE, "binomial", 5, edges, 5 * edges),
                new Cost(Collective.REDUCE, "rabenseifner", P, cube + mirrors + edges, halving + mirrored + hops()),
                new Cost(Collective.ALLREDUCE, "recursive_doubling", 5, cube, 5 * cube),
                new Cost(Collective.ALLREDUCE, "rabenseifner", P, cube + (long) CORNERS * LOG, 2 * edges * P),
                new Cost(Collective.ALLREDUCE, "ring", P, 2 * allPairs, 2 * allPairs),
                new Cost(Collective.REDUCE_SCATTER_BLOCK, "linear", 1, 2 * edges, allPairs + edges),
                new Cost(Collective.REDUCE_SCATTER_BLOCK, "recursive_halving", 1, cube, halving),
                new Cost(Collective.REDUCE_SCATTER_BLOCK, "butterfly", 1, cube + mirrors, halving + mirrored),
                new Cost(
                        Collective.REDUCE_SCATTER_BLOCK, "recursive_doubling", 1, doubling, doubled + PAIRS * (P + 1L)),
                new Cost(Collective.REDUCE_SCATTER, "non_overlapping", 2, 2 * edges, UNKNOWN),
                new Cost(Collective.REDUCE_SCATTER, "recursive_halving", 2, cube, UNKNOWN),
                new Cost(Collective.REDUCE_SCATTER, "butterfly", 2, cube + mirrors, UNKNOWN),
                new Cost(Collective.REDUCE_SCATTER, "ring", 2, allPairs, UNKNOWN),
                new Cost(Collective.SCAN, "recursive_doubling", 1, scan, scan),
                new Cost(Collective.EXSCAN, "recursive_doubling", 1, scan, scan),
                new Cost(Collective.GATHER, "linear", 2, edges, 2 * edges),
                new Cost(Collective.GATHER, "binomial", 2, edges, 2 * hops()),
                new Cost(Collective.SCATTER, "linear", 2, edges, 2 * edges),
                new Cost(Collective.SCATTER, "binomial", 2, edges, 2 * hops()),
                new Cost(Collective.GATHERV, "linear", 2, edges, UNKNOWN),
                new Cost(Collective.SCATTERV, "linear", 2, edges, UNKNOWN),
                new Cost(Collective.ALLGATHER, "ring", 1, allPairs, allPairs),
                new Cost(Collective.ALLGATHER, "bruck", 1, bruckMessages(), allPairs),
                new Cost(Collective.ALLGATHERV, "bruck", 2, bruckMessages(), UNKNOWN),
                new Cost(Collective.ALLTOALL, "linear", 1, allPairs, allPairs),
                new Cost(Collective.ALLTOALL, "pairwise", 1, allPairs, allPairs));
    }

    private static Scenario scenario(Collective collective, String algorithm, Content content, int count, Tree tree) {
        return new Scenario(new Scenario.Spec(collective, algorithm, content, P, 0, count, false, tree, 1));
    }

    /** Uneven blocks make the bytes depend on the scenario. */
    private static long unevenBytes(Cost cost, Scenario scenario) {
        byte[][] blocks = cost.collective.name().contains("GATHER") ? scenario.inputs : scenario.outputs;
        long[] sizes = Arrays.stream(blocks).mapToLong(block -> block.length).toArray();
        long total = Arrays.stream(sizes).sum();
        long evens =
                IntStream.range(0, PAIRS).mapToLong(pair -> sizes[2 * pair]).sum();
        long ownMirrors = IntStream.range(0, CORNERS)
                .filter(corner -> Integer.reverse(corner) >>> (Integer.SIZE - LOG) == corner)
                .mapToLong(corner -> corner < PAIRS ? sizes[2 * corner] + sizes[2 * corner + 1] : sizes[corner + PAIRS])
                .sum();
        return switch (cost.algorithm) {
            case "linear" -> total - sizes[0];
            case "non_overlapping" -> P * total - sizes[0];
            case "recursive_halving" -> (P - 1) * total + evens;
            case "butterfly" -> P * total + evens - ownMirrors;
            default -> (P - 1) * total;
        };
    }

    @ParameterizedTest
    @MethodSource("costs")
    void anAlgorithmSendsExactlyItsMessagesAndBytes(Cost cost) {
        Scenario scenario = scenario(cost.collective, cost.algorithm, Content.INT_SUM, cost.count, new Tree(3, false));
        Simulation.Traffic traffic = Simulation.run(scenario, new int[P], Planner.PASS_BYTES);
        assertThat(traffic.messages()).isEqualTo(cost.messages);
        assertThat(traffic.bytes())
                .isEqualTo(cost.elements == UNKNOWN ? unevenBytes(cost, scenario) : cost.elements * Integer.BYTES);
    }

    @Test
    void aReplyAddsOneEmptyMessageToEachHopAtAnyDegree() {
        for (int degree : new int[] {1, 2, 8, P - 1, Integer.MAX_VALUE}) {
            Tree tree = new Tree(degree, true);
            Scenario down = scenario(Collective.BCAST, "tree", Content.INT_SUM, 1, tree);
            Scenario andUp = scenario(Collective.BCAST_REDUCE, "tree", Content.INT_SUM, 1, tree);
            assertThat(Simulation.run(down, new int[P], Planner.PASS_BYTES))
                    .isEqualTo(new Simulation.Traffic(2L * (P - 1), 4L * (P - 1), 0));
            assertThat(Simulation.run(andUp, new int[P], Planner.PASS_BYTES))
                    .isEqualTo(new Simulation.Traffic(4L * (P - 1), 16L * (P - 1), 0));
        }
    }

    @Test
    void onlyOneRankOfEachHostTalksToOtherHosts() {
        int[] roundRobin = IntStream.range(0, P).map(rank -> rank % HOSTS).toArray();
        long inside = P - HOSTS;
        long cube = 64 * 6 + 2 * (HOSTS - 64);
        long bruck = IntStream.range(0, 7)
                .map(k -> HOSTS + Math.min(1 << k, HOSTS - (1 << k)) - 1)
                .sum();
        record Split(Collective collective, long between, long inside) {}
        for (Split split : List.of(
                new Split(Collective.BARRIER, 7L * HOSTS, 2 * inside),
                new Split(Collective.BCAST, HOSTS - 1, inside),
                new Split(Collective.REDUCE, HOSTS - 1, inside),
                new Split(Collective.GATHER, HOSTS - 1, inside),
                new Split(Collective.SCATTER, HOSTS - 1, inside),
                new Split(Collective.ALLREDUCE, cube, 2 * inside),
                new Split(Collective.REDUCE_SCATTER_BLOCK, cube + 64 - 8, 2 * inside),
                new Split(Collective.ALLGATHER, bruck, 2 * inside))) {
            Scenario scenario = scenario(split.collective, "hierarchical", Content.INT_SUM, 1, new Tree(1, false));
            Simulation.Traffic traffic = Simulation.run(scenario, roundRobin, Planner.PASS_BYTES);
            assertThat(traffic.crossings()).as("%s", split).isEqualTo(split.between);
            assertThat(traffic.messages()).as("%s", split).isEqualTo(split.between + split.inside);
        }
    }

    @Test
    void everyAlgorithmIsRightForAnyRankCountPlacementAndPassSize() {
        SplittableRandom random = new SplittableRandom(1);
        for (int ranks = 1; ranks <= 35; ranks++) {
            Scenarios draw = new Scenarios(ranks, 9);
            for (Collective collective : Collective.values()) {
                for (String algorithm :
                        Scenarios.algorithmsOf(collective).stream().skip(1).toList()) {
                    boolean ordered = Scenarios.keepsOrder(collective, algorithm) && random.nextBoolean();
                    Content content = ordered ? Content.MATRIX_PRODUCT : Content.BF16_SUM;
                    int[] hostOf = random.ints(ranks, 0, random.nextInt(1, 6)).toArray();
                    Scenario scenario =
                            draw.one(collective, algorithm, content, random.nextInt(ranks), random.nextInt(6), false);
                    Simulation.run(scenario, hostOf, 1L << random.nextInt(2, 12));
                }
            }
        }
    }

    @Test
    void neitherScratchNorTheScheduleGrowsWithThePayload() {
        Op user = Op.commutative("any", (left, _, result, _) -> result.copyFrom(left));
        Kernel hugeElements = Kernel.of(user, Datatype.contiguous(ScheduleEngine.MAX_ELEMENT_BYTES, Datatype.BYTE));
        for (int ranks : new int[] {2, 9, 50_000}) {
            Planner planner = new Planner(new Placement(new int[ranks], 1), Planner.PASS_BYTES);
            for (Collective collective :
                    Stream.of(Collective.values()).filter(Scenarios::reduces).toList()) {
                for (Algorithm algorithm : SelectionTable.algorithmsOf(collective)) {
                    for (Kernel kernel : List.of(Kernel.of(Op.SUM, Datatype.BF16), hugeElements)) {
                        if (algorithm != Algorithm.SHARED_MEMORY && collective != Collective.REDUCE_SCATTER) {
                            checkBounds(planner, ranks, collective, algorithm, kernel);
                        }
                    }
                }
            }
        }
    }

    private static void checkBounds(Planner planner, int ranks, Collective collective, Algorithm by, Kernel kernel) {
        Call call = new Call();
        call.collective = collective;
        call.algorithm = by;
        call.kernel = kernel;
        call.tree = new Tree(2, false);
        call.in = Buffer.of(new byte[0]);
        call.out = call.in;
        call.bytes = 1L << 40;
        long scratch = planner.scratchBytes(call);
        assertThat(scratch).isLessThanOrEqualTo(kernel.widens() ? 24 << 20 : 48 << 20);
        Schedule steps = new Schedule();
        planner.emit(call, planner.passes(call) - 1, steps);
        assertThat(steps.size()).isLessThan(8 * ranks + 16);
        for (int step = 0; step < steps.size(); step++) {
            if (Schedule.area(steps.address(step)) == Schedule.SCRATCH
                    && steps.address(step) + steps.bytes(step) > scratch) {
                throw new AssertionError(collective + " by " + by + " leaves its scratch at step " + step);
            }
        }
    }
}
