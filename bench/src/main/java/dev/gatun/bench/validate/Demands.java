package dev.gatun.bench.validate;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What the user asks of a run.
 *
 * @param minBandwidth in MB/s, or 0
 * @param maxLatency in microseconds, or infinity
 * @param tolerance the share of a baseline's speed that may be lost; null for the default of each link
 * @param duration how long to repeat the checks, over all transports together
 * @param timeout how long one step may take
 */
public record Demands(
        double minBandwidth,
        double maxLatency,
        @Nullable Double tolerance,
        Duration duration,
        Duration timeout,
        Effort effort) {}
