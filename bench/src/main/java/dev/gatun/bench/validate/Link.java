package dev.gatun.bench.validate;

import dev.gatun.bench.validate.Rounds.Pair;
import java.util.Locale;

/**
 * The speed between two ranks.
 *
 * @param latencyMicros half the round trip of 8 bytes
 * @param bandwidthMBps of large messages, in 10^6 bytes a second, in the slower direction
 */
public record Link(String transport, int from, int to, double latencyMicros, double bandwidthMBps) {
    Pair pair() {
        return Pair.of(from, to);
    }

    /** {@return the better figures of two measurements of one direction} */
    Link best(Link again) {
        return new Link(
                transport,
                from,
                to,
                Math.min(latencyMicros, again.latencyMicros),
                Math.max(bandwidthMBps, again.bandwidthMBps));
    }

    /** {@return one link for both directions, from the lower rank} Both measured the same round trip. */
    Link with(Link back) {
        return new Link(
                transport,
                pair().low(),
                pair().high(),
                Math.min(latencyMicros, back.latencyMicros),
                Math.min(bandwidthMBps, back.bandwidthMBps));
    }

    static String bandwidth(double megabytesPerSecond) {
        return String.format(Locale.ROOT, megabytesPerSecond < 100 ? "%.2f MB/s" : "%.0f MB/s", megabytesPerSecond);
    }

    static String latency(double micros) {
        return String.format(Locale.ROOT, "%.2f us", micros);
    }
}
