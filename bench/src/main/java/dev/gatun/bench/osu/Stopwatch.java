package dev.gatun.bench.osu;

import dev.gatun.collectives.Communicator;
import java.time.Duration;
import java.util.Arrays;

/** Times runs of a workload's steps. Every rank makes the same calls and gets the same answers. */
final class Stopwatch {
    /** The most steps that are timed one by one for percentiles. */
    static final int MAX_SAMPLES = 1 << 22;

    /** Short inner loops are called often enough to be compiled whole, and not replaced while they run. */
    private static final int BURST = 16;

    private final Communicator world;
    private final Consensus consensus;
    private final Steps workload;
    private final boolean collective;
    private final boolean sampling;
    private double[] samples = {};
    private int sampled;
    private long spentNanos;

    /**
     * Nanoseconds per step.
     *
     * @param mean over the timed ranks, as are {@code min} and {@code max}
     * @param samples each step's mean over those ranks, if percentiles were asked for
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Timing(long steps, double mean, double min, double max, double[] samples) {}

    Stopwatch(Communicator world, Consensus consensus, Steps workload, Plan plan) {
        this.world = world;
        this.consensus = consensus;
        this.workload = workload;
        collective = plan.benchmark().family.isCollective();
        sampling = !plan.output().percentiles().isEmpty();
    }

    /** Runs untimed, in doubling runs, until one lasts {@code time}. {@return its nanoseconds per step} */
    double warm(Duration time) {
        long steps = 1;
        double wallNanos = run(steps);
        // The first step may have faulted pages in, so it stands alone only when a second would be a long wait.
        while (wallNanos < (steps == 1 ? 50 : 1) * (double) time.toNanos()) {
            steps *= 2;
            wallNanos = run(steps);
        }
        return wallNanos / (double) steps;
    }

    /** Runs untimed for about {@code time} in all, and for at least one step. */
    void spin(Duration time) {
        double leftNanos = (double) time.toNanos();
        for (long steps = 1; steps > 0; ) {
            double wallNanos = Math.max(run(steps), 1);
            leftNanos -= wallNanos;
            steps = leftNanos < (double) time.toNanos() / 8 ? 0 : (long) (steps * Math.min(4, leftNanos / wallNanos));
        }
    }

    /** {@return the nanoseconds that the slowest rank took for {@code steps}, barriers between them included} */
    double run(long steps) {
        return consensus.max((double) runHere(steps));
    }

    /** {@return the nanoseconds that this rank took for {@code steps}} It sends no payload of its own. */
    long runHere(long steps) {
        if (sampling && samples.length < Math.min(steps, MAX_SAMPLES)) {
            samples = new double[(int) Math.min(steps, MAX_SAMPLES)];
        }
        sampled = 0;
        spentNanos = 0;
        workload.startRun();
        world.barrier();
        long begin = System.nanoTime();
        for (long left = steps; left > 0; left -= BURST) {
            if (collective || sampling) {
                stepOneByOne((int) Math.min(left, BURST));
            } else {
                stepBackToBack((int) Math.min(left, BURST));
            }
        }
        long wallNanos = System.nanoTime() - begin;
        workload.endRun();
        if (!collective && !sampling) {
            spentNanos = wallNanos;
        }
        return wallNanos;
    }

    private void stepBackToBack(int steps) {
        for (int i = 0; i < steps; i++) {
            workload.step();
        }
    }

    private void stepOneByOne(int steps) {
        for (int i = 0; i < steps; i++) {
            long start = System.nanoTime();
            workload.step();
            long nanos = System.nanoTime() - start;
            spentNanos += nanos;
            if (sampled < samples.length) {
                samples[sampled++] = (double) nanos;
            }
            if (collective) {
                world.barrier();
            }
        }
    }

    /** {@return the timing of the last run, which had {@code steps}} */
    Timing timing(long steps) {
        boolean timed = workload.isTimed();
        double mine = (double) spentNanos / (double) steps;
        double share = (timed ? 1 : 0) / consensus.sum(timed ? 1 : 0);
        double[] each = new double[sampled];
        Arrays.setAll(each, i -> samples[i] * share);
        return new Timing(
                steps,
                consensus.sum(mine * share),
                -consensus.max(timed ? -mine : Double.NEGATIVE_INFINITY),
                consensus.max(timed ? mine : 0),
                consensus.combine(each, Double::sum));
    }
}
