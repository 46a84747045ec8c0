package dev.gatun.collectives.reduce;

import java.lang.foreign.MemorySegment;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Runs a vector loop on dummy data, on a background thread, until it beats the array loop. Until C2 has compiled it,
 * Vector API code allocates and is some hundred times slower; where C2 is off or the processor lacks an instruction it
 * stays so, and the rehearsal gives up.
 */
final class Rehearsal implements Runnable {
    private static final int ELEMENTS = 1024;
    private static final int RUNS_PER_ROUND = 100;

    /** Enough runs for the JIT to queue the loop. Later rounds mostly wait for it, each longer than the last. */
    private static final int EAGER_ROUNDS = 8;

    private static final int MAX_ROUNDS = 200;

    /** Several times what compiled vector code needs, and a fraction of what any other does. */
    private static final double MAX_NANOS_PER_BYTE = 0.5;

    private static final ScheduledThreadPoolExecutor THREAD = newThread();

    private final Loop vector;
    private final Loop array;
    private final Consumer<Loop> onFaster;
    private final MemorySegment left;
    private final MemorySegment right;
    private final MemorySegment out;
    private final MemorySegment notNumbers;
    private long nanosToBeat;
    private int round;

    private Rehearsal(Shape shape, Loop vector, Loop array, Consumer<Loop> onFaster) {
        this.vector = vector;
        this.array = array;
        this.onFaster = onFaster;
        nanosToBeat = (long) (MAX_NANOS_PER_BYTE * ELEMENTS * shape.lane().bytes());
        left = shape.leftKind().allocate(ELEMENTS * shape.left().bytes());
        right = shape.rightKind().allocate(ELEMENTS * shape.right().bytes());
        out = shape.outKind().allocate(ELEMENTS * shape.out().bytes());
        notNumbers = shape.rightKind().allocate((int) right.byteSize()).fill((byte) -1);
    }

    static void start(Shape shape, Loop array, Consumer<Loop> onFaster) {
        THREAD.execute(
                () -> shape.vectorLoop().ifPresent(vector -> new Rehearsal(shape, vector, array, onFaster).run()));
    }

    /** A daemon thread that ends when it has nothing to do. */
    private static ScheduledThreadPoolExecutor newThread() {
        var executor = new ScheduledThreadPoolExecutor(
                1, Thread.ofPlatform().name("gatun-kernel-warm-up").daemon().factory());
        executor.setKeepAliveTime(1, TimeUnit.SECONDS);
        executor.allowCoreThreadTimeOut(true);
        return executor;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // After a failure the array loop simply stays.
    public void run() {
        nanosToBeat = Math.min(nanosToBeat, bestNanos(array));
        long vectorNanos = bestNanos(vector);
        round++;
        if (round >= EAGER_ROUNDS && vectorNanos < nanosToBeat) {
            onFaster.accept(vector);
        } else if (round < MAX_ROUNDS) {
            THREAD.schedule(this, Math.max(0, round - EAGER_ROUNDS), TimeUnit.MILLISECONDS);
        }
    }

    private long bestNanos(Loop loop) {
        long best = Long.MAX_VALUE;
        for (int i = 0; i < RUNS_PER_ROUND; i++) {
            // Short runs and NaNs too, or the first real one would send the compiled loop back to the interpreter.
            loop.run(left, 0, i % 8 == 0 ? notNumbers : right, 0, out, 0, i % 80);
            long start = System.nanoTime();
            loop.run(left, 0, right, 0, out, 0, ELEMENTS);
            best = Math.min(best, System.nanoTime() - start);
        }
        return best;
    }
}
