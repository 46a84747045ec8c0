package dev.gatun.bench.jmh;

import dev.gatun.collectives.Communicator;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.BenchmarkParams;

/**
 * A job in which JMH's thread is rank 0 and another thread answers as rank 1. JMH's allocation profile counts every
 * thread, so it covers both sides.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 4, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 3, time = 300, timeUnit = TimeUnit.MILLISECONDS)
@Fork(
        value = 1,
        jvmArgsPrepend = {"--enable-native-access=ALL-UNNAMED", "--add-modules=jdk.incubator.vector"})
public abstract class TwoRanks {
    /** The size of one message. */
    @Param({"8", "65536"})
    public int bytes;

    private final CompletableFuture<Runnable> prepared = new CompletableFuture<>();
    private final CompletableFuture<Void> measured = new CompletableFuture<>();
    private Runnable operation;
    private Thread job;

    /** Runs on each rank. {@return that rank's side of one operation} */
    protected abstract Runnable prepare(Communicator world);

    /** Starts the job, and takes over rank 0. */
    @Setup
    public void start() {
        job = Thread.ofPlatform().daemon().start(() -> {
            try {
                Communicator.runThreads(2, this::runRank);
            } catch (RuntimeException e) {
                // Once prepared, this is how the job is ended, or rank 0's operation throws it too.
                prepared.completeExceptionally(e);
            }
        });
        operation = prepared.join();
    }

    private void runRank(Communicator world) {
        Runnable mine = prepare(world);
        if (world.rank() == 0) {
            prepared.complete(mine);
            measured.join();
            throw new IllegalStateException("the benchmark is over");
        }
        while (!measured.isDone()) {
            mine.run();
        }
    }

    /** Does rank 0's side of one operation. */
    @Benchmark
    public void run() {
        operation.run();
    }

    /**
     * Ends the job by failing it, since rank 1 is by now waiting in an operation that will never come. A fork just
     * exits, because JMH would charge what closing allocates to the last iteration.
     */
    @TearDown
    public void stop(BenchmarkParams params) throws InterruptedException {
        if (params.getForks() == 0) {
            measured.complete(null);
            job.join();
        }
    }
}
