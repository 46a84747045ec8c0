package dev.gatun.collectives.schedule;

import dev.gatun.collectives.engine.Algorithm;
import dev.gatun.collectives.engine.Call;

/** Turns one rank's calls into schedules. Pure arithmetic, which allocates nothing. */
final class Planner {
    /** Large enough to hide a link's latency, and small enough for a pass to stay in cache. */
    static final long PASS_BYTES = 1 << 20;

    private final Pass pass;
    private final Plan barrier;
    private final Plan bcast;
    private final Plan vector;
    private final Plan blocks;
    private final Plan direct;
    private final Plan alltoall;

    Planner(Placement placement, long passBytes) {
        Patterns patterns = Patterns.of(placement);
        pass = patterns.pass();
        barrier = new BarrierPlan(patterns);
        bcast = new BcastPlan(patterns, passBytes);
        vector = new VectorPlan(patterns, passBytes);
        blocks = new BlocksPlan(patterns, passBytes);
        direct = new DirectPlan(patterns);
        alltoall = new AlltoallPlan(patterns, passBytes);
    }

    long passes(Call call) {
        return planOf(call).passes(call);
    }

    long scratchBytes(Call call) {
        return planOf(call).scratchBytes(call);
    }

    /** Replaces {@code steps} with those of one pass. */
    void emit(Call call, long number, Schedule steps) {
        steps.clear();
        pass.steps = steps;
        pass.spare = 0;
        planOf(call).emit(call, number);
        steps.await();
    }

    private Plan planOf(Call call) {
        Algorithm algorithm = call.algorithm;
        return switch (call.collective) {
            case BARRIER -> barrier;
            case BCAST -> bcast;
            case ALLREDUCE -> algorithm == Algorithm.THREAD_SPLIT ? barrier : vector;
            case REDUCE, BCAST_REDUCE, SCAN, EXSCAN -> vector;
            case REDUCE_SCATTER, REDUCE_SCATTER_BLOCK -> blocks;
            case GATHER, GATHERV, SCATTER, SCATTERV, ALLGATHER, ALLGATHERV ->
                algorithm == Algorithm.LINEAR || algorithm == Algorithm.RING ? direct : blocks;
            case ALLTOALL, ALLTOALLV -> alltoall;
        };
    }
}
