package dev.gatun.bench.osu;

import dev.gatun.bench.osu.Figures.Figure;
import dev.gatun.bench.osu.Stopwatch.Timing;
import dev.gatun.collectives.Op;
import dev.gatun.collectives.Request;
import java.util.List;

/**
 * osu_iallreduce: first the call is awaited at once; then the rank computes, for as long as that took, between starting
 * the call and awaiting it.
 */
final class Overlap extends CollectiveCalls {
    private long computeTargetNanos;
    private long startNanos;
    private long computeNanos;
    private long waitNanos;

    Overlap(Rank rank) {
        super(rank);
    }

    /** Sets how long each call computes from now on; 0 for not at all. */
    void computeFor(long nanos) {
        computeTargetNanos = nanos;
    }

    @Override
    public void startRun() {
        startNanos = 0;
        computeNanos = 0;
        waitNanos = 0;
    }

    @Override
    void call() {
        if (computeTargetNanos == 0) {
            start().await();
            return;
        }
        long begin = System.nanoTime();
        Request request = start();
        long started = System.nanoTime();
        long computed = started;
        while (computed - started < computeTargetNanos) {
            computed = System.nanoTime();
        }
        request.await();
        waitNanos += System.nanoTime() - computed;
        computeNanos += computed - started;
        startNanos += started - begin;
    }

    private Request start() {
        return inPlace ? world.iallreduce(in, Op.SUM) : world.iallreduce(in, out, Op.SUM);
    }

    /** {@return OSU's columns} The last run must be the one that {@code overall} describes. */
    List<Figure> figures(Timing pure, Timing overall, Consensus consensus, boolean full) {
        double calls = (double) overall.steps() * world.size();
        double meanCompute = consensus.sum((double) computeNanos) / calls;
        double hidden = 100 - (overall.mean() - meanCompute) / pure.mean() * 100;
        Figure total = Figure.micros("latencyUs", "Overall", overall.mean());
        Figure compute = Figure.micros("computeUs", "Compute", meanCompute);
        Figure communication = Figure.micros("pureCommUs", "Pure Comm.", pure.mean());
        Figure overlap = new Figure("overlapPercent", "Overlap(%)", Math.max(0, hidden));
        return !full
                ? List.of(total, compute, communication, overlap)
                : List.of(
                        total,
                        compute,
                        Figure.micros("initUs", "Coll. Init", consensus.sum((double) startNanos) / calls),
                        // Like OSU by default, the computation is not interrupted to test the request.
                        Figure.micros("testUs", "MPI_Test", 0),
                        Figure.micros("waitUs", "MPI_Wait", consensus.sum((double) waitNanos) / calls),
                        communication,
                        Figure.micros("minCommUs", "Min Comm.", pure.min()),
                        Figure.micros("maxCommUs", "Max Comm.", pure.max()),
                        overlap);
    }
}
