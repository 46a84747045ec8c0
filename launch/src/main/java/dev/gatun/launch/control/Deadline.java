package dev.gatun.launch.control;

import java.time.Duration;

/** A moment by which a step of joining must be over. Immutable. */
public final class Deadline {
    private final long nanos;

    public Deadline(Duration fromNow) {
        this.nanos = System.nanoTime() + fromNow.toNanos();
    }

    public boolean hasPassed() {
        return System.nanoTime() - nanos >= 0;
    }

    /** {@return the time left, but at least 1, because 0 tells sockets and selectors to wait for ever} */
    public int remainingMillis() {
        return Math.clamp(Math.ceilDiv(nanos - System.nanoTime(), 1_000_000), 1, Integer.MAX_VALUE);
    }

    /** {@return a time as the settings take it} */
    public static String describe(Duration time) {
        return time.toMillis() % 1000 == 0 ? time.toSeconds() + "s" : time.toMillis() + "ms";
    }

    /** {@return the message for ranks that did not arrive in time} */
    public static String notJoined(String who, Duration timeout) {
        return who + " did not join the job within " + describe(timeout)
                + " (GATUN_JOIN_TIMEOUT allows more time for ranks that are only slow)";
    }
}
