package dev.gatun.bench.osu;

/**
 * What a {@link Stopwatch} times on one rank. All ranks make the same calls in the same order.
 *
 * <p>A process runs one kind of step, so the JIT inlines it into the timing loop.
 */
interface Steps {
    /** Starts a run of steps, outside the timing. */
    default void startRun() {}

    /** Does one iteration. */
    void step();

    /** Ends a run of steps, outside the timing. */
    default void endRun() {}

    /** {@return whether this rank's time counts toward the result} */
    boolean isTimed();
}
