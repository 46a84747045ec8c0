package dev.gatun.transport;

/** One channel's running {@link PathCounters}. */
final class Tally {
    long inline;
    long eager;
    long direct;
    long bounced;
    long emulated;

    PathCounters snapshot() {
        return new PathCounters(inline, eager, direct, bounced, emulated);
    }
}
