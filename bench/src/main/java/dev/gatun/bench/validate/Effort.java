package dev.gatun.bench.validate;

import java.time.Duration;

/**
 * How much work one pass does.
 *
 * @param largeBytes the size of a large transfer, and the last threshold whose neighbours are checked
 * @param allOffsetsBytes up to here, every length is checked at every pair of offsets
 * @param slice the time for one of the samples of a figure
 * @param pause the time for noise to pass before a suspect is measured again
 */
public record Effort(int largeBytes, int allOffsetsBytes, Duration slice, Duration pause) {
    /** What the command uses. */
    public static final Effort FULL = new Effort(1 << 20, 16 << 10, Duration.ofMillis(15), Duration.ofMillis(300));
}
