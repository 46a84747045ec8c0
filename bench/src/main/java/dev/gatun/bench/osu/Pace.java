package dev.gatun.bench.osu;

import java.time.Duration;

/**
 * How long the stages of a benchmark take.
 *
 * @param jitLimit when to give up waiting for the JIT to settle
 * @param warm the untimed run at each size
 * @param timed the timed run at each size
 */
public record Pace(Duration jitLimit, Duration warm, Duration timed) {
    /** Long enough for steady figures. */
    public static final Pace STEADY = new Pace(Duration.ofSeconds(8), Duration.ofMillis(20), Duration.ofMillis(80));
}
