package dev.gatun.collectives.cases;

import dev.gatun.collectives.Blocks;
import dev.gatun.collectives.Buffer;
import dev.gatun.collectives.Collective;
import dev.gatun.collectives.Communicator;
import dev.gatun.collectives.Op;
import dev.gatun.collectives.Request;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;

/** One rank's part in a scenario, through the public API, on buffers whose kinds and layouts differ between ranks. */
public final class Trial {
    private final Communicator ranks;
    private final Scenario scenario;
    private final Scenario.Spec spec;
    private final int rank;
    private final SplittableRandom random;
    private final SegmentAllocator library;
    private final Guarded.Layout layout;
    private final boolean allLibrary;
    private final boolean inPlace;
    private final List<Runnable> checks = new ArrayList<>();
    private final Buffer in;
    private final Buffer out;

    /** {@code layout} is null for any. */
    public Trial(Communicator ranks, Scenario scenario, SegmentAllocator library, Guarded.Layout layout) {
        this.ranks = ranks;
        this.scenario = scenario;
        this.library = library;
        spec = scenario.spec;
        rank = ranks.rank();
        random = new SplittableRandom(spec.seed() + rank + 1);
        // Chance alone would hardly ever give every rank what the direct paths need.
        allLibrary = layout == null && spec.seed() % 3 == 0;
        this.layout = allLibrary ? Guarded.Layout.DENSE : layout;
        // Unlike in MPI, each rank chooses for itself. In these two, the choice changes what is expected.
        boolean alike = spec.collective() == Collective.EXSCAN || spec.collective() == Collective.ALLTOALLV;
        inPlace = spec.inPlace() && (alike || spec.seed() % 5 != 0 || random.nextBoolean());
        byte[] input = scenario.inputs[rank];
        byte[] output = scenario.outputs[rank];
        if (input != null && output != null && inPlace) {
            in = inPlace(input, output);
            out = in;
        } else {
            in = input == null ? null : guarded(input, input);
            out = output == null ? null : guarded(blankLike(output), output);
        }
    }

    /** Runs scenarios one after another, each blocking or not by its seed. */
    public static void runAll(Communicator ranks, List<Scenario> scenarios, Guarded.Layout layout) {
        MemorySegment library = ranks.allocate(
                scenarios.stream().mapToLong(Trial::libraryBytes).max().orElseThrow());
        for (Scenario scenario : scenarios) {
            Trial trial = new Trial(ranks, scenario, SegmentAllocator.slicingAllocator(library), layout);
            if (scenario.spec.seed() % 4 == 1) {
                trial.call(false).await();
            } else {
                trial.call(true);
            }
            trial.verify();
        }
        ranks.barrier();
    }

    /** {@return enough for any rank's buffers, in the widest layout} */
    public static long libraryBytes(Scenario scenario) {
        return 1024 + 3 * (longest(scenario.inputs) + longest(scenario.outputs));
    }

    private static long longest(byte[][] byRank) {
        return Arrays.stream(byRank)
                .mapToLong(bytes -> bytes == null ? 0 : bytes.length)
                .max()
                .orElseThrow();
    }

    private byte[] blankLike(byte[] packed) {
        return scenario.blank(packed.length / spec.content().elementBytes());
    }

    private Buffer inPlace(byte[] input, byte[] output) {
        return switch (spec.collective()) {
            case SCATTER, SCATTERV -> guarded(input, input);
            case GATHER, GATHERV, ALLGATHER, ALLGATHERV -> {
                byte[] whole = blankLike(output);
                scenario.place(input, whole, scenario.outBlocks[rank], rank);
                yield guarded(whole, output);
            }
            default -> guarded(input, output);
        };
    }

    private Buffer guarded(byte[] before, byte[] after) {
        Guarded.Kind kind = allLibrary ? Guarded.Kind.LIBRARY : any(Guarded.Kind.values());
        Guarded.Layout chosen =
                layout != null ? layout : random.nextBoolean() ? Guarded.Layout.DENSE : any(Guarded.Layout.values());
        int margin = random.nextBoolean() ? 64 : random.nextInt(1, 20);
        Guarded guarded = new Guarded(spec.content(), before, kind, chosen, margin, library);
        checks.add(() -> guarded.verify(after, List.of(spec, "rank " + rank, kind, chosen)));
        return guarded.buffer;
    }

    private <T> T any(T[] values) {
        return values[random.nextInt(values.length)];
    }

    public void verify() {
        checks.forEach(Runnable::run);
    }

    /** {@return null if the call was blocking} */
    public Request call(boolean blocking) {
        ranks.setAlgorithm(spec.collective(), spec.algorithm());
        Forms forms = inPlace ? oneBuffer(in == null ? out : in) : twoBuffers();
        if (!blocking) {
            return forms.started.get();
        }
        forms.blocking.run();
        return null;
    }

    private record Forms(Runnable blocking, Supplier<Request> started) {}

    private Forms oneBuffer(Buffer b) {
        Communicator c = ranks;
        Op op = spec.content().op;
        int root = spec.root();
        Blocks from = scenario.inBlocks[rank];
        Blocks to = scenario.outBlocks[rank];
        return switch (spec.collective()) {
            case REDUCE -> new Forms(() -> c.reduce(b, op, root), () -> c.ireduce(b, op, root));
            case ALLREDUCE -> new Forms(() -> c.allreduce(b, op), () -> c.iallreduce(b, op));
            case REDUCE_SCATTER -> new Forms(() -> c.reduceScatter(b, from, op), () -> c.ireduceScatter(b, from, op));
            case REDUCE_SCATTER_BLOCK ->
                new Forms(() -> c.reduceScatterBlock(b, op), () -> c.ireduceScatterBlock(b, op));
            case SCAN -> new Forms(() -> c.scan(b, op), () -> c.iscan(b, op));
            case EXSCAN -> new Forms(() -> c.exscan(b, op), () -> c.iexscan(b, op));
            case GATHER -> new Forms(() -> c.gather(b, root), () -> c.igather(b, root));
            case GATHERV -> new Forms(() -> c.gatherv(b, to, root), () -> c.igatherv(b, to, root));
            case SCATTER -> new Forms(() -> c.scatter(b, root), () -> c.iscatter(b, root));
            case SCATTERV -> new Forms(() -> c.scatterv(b, from, root), () -> c.iscatterv(b, from, root));
            case ALLGATHER -> new Forms(() -> c.allgather(b), () -> c.iallgather(b));
            case ALLGATHERV -> new Forms(() -> c.allgatherv(b, to), () -> c.iallgatherv(b, to));
            case ALLTOALL -> new Forms(() -> c.alltoall(b), () -> c.ialltoall(b));
            case ALLTOALLV -> new Forms(() -> c.alltoallv(b, from), () -> c.ialltoallv(b, from));
            case BARRIER, BCAST, BCAST_REDUCE -> twoBuffers();
        };
    }

    private Forms twoBuffers() {
        Communicator c = ranks;
        Op op = spec.content().op;
        int root = spec.root();
        Blocks from = scenario.inBlocks[rank];
        Blocks to = scenario.outBlocks[rank];
        return switch (spec.collective()) {
            case BARRIER -> new Forms(c::barrier, c::ibarrier);
            case BCAST -> bcast(in == null ? out : in);
            case BCAST_REDUCE -> bcastReduce();
            case REDUCE -> new Forms(() -> c.reduce(in, out, op, root), () -> c.ireduce(in, out, op, root));
            case ALLREDUCE -> new Forms(() -> c.allreduce(in, out, op), () -> c.iallreduce(in, out, op));
            case REDUCE_SCATTER ->
                new Forms(() -> c.reduceScatter(in, out, from, op), () -> c.ireduceScatter(in, out, from, op));
            case REDUCE_SCATTER_BLOCK ->
                new Forms(() -> c.reduceScatterBlock(in, out, op), () -> c.ireduceScatterBlock(in, out, op));
            case SCAN -> new Forms(() -> c.scan(in, out, op), () -> c.iscan(in, out, op));
            case EXSCAN -> new Forms(() -> c.exscan(in, out, op), () -> c.iexscan(in, out, op));
            case GATHER -> new Forms(() -> c.gather(in, out, root), () -> c.igather(in, out, root));
            case GATHERV -> new Forms(() -> c.gatherv(in, out, to, root), () -> c.igatherv(in, out, to, root));
            case SCATTER -> new Forms(() -> c.scatter(in, out, root), () -> c.iscatter(in, out, root));
            case SCATTERV -> new Forms(() -> c.scatterv(in, from, out, root), () -> c.iscatterv(in, from, out, root));
            case ALLGATHER -> new Forms(() -> c.allgather(in, out), () -> c.iallgather(in, out));
            case ALLGATHERV -> new Forms(() -> c.allgatherv(in, out, to), () -> c.iallgatherv(in, out, to));
            case ALLTOALL -> new Forms(() -> c.alltoall(in, out), () -> c.ialltoall(in, out));
            case ALLTOALLV -> new Forms(() -> c.alltoallv(in, from, out, to), () -> c.ialltoallv(in, from, out, to));
        };
    }

    private Forms bcast(Buffer buffer) {
        int root = spec.root();
        return spec.algorithm().equals("tree") && spec.inPlace()
                ? new Forms(() -> ranks.bcast(buffer, root, spec.tree()), () -> ranks.ibcast(buffer, root, spec.tree()))
                : new Forms(() -> ranks.bcast(buffer, root), () -> ranks.ibcast(buffer, root));
    }

    private Forms bcastReduce() {
        Buffer request =
                guarded(rank == spec.root() ? scenario.request : blankLike(scenario.request), scenario.request);
        Op op = spec.content().op;
        return new Forms(
                () -> ranks.bcastReduce(request, null, in, out, op, spec.root(), spec.tree()),
                () -> ranks.ibcastReduce(request, null, in, out, op, spec.root(), spec.tree()));
    }
}
