package dev.gatun.transport;

/**
 * How many payload bytes took each path. A byte is counted once, by the rank that moved it.
 *
 * @param inline in messages small enough to travel with their header
 * @param eager in other messages
 * @param direct from one buffer straight to the other, by the device or by one copy through shared memory
 * @param bounced by the device, but through a staging buffer: unaligned ends of gets, and memory it cannot reach
 * @param emulated in a stream of messages, because the transport or the memory allows no put or get
 */
public record PathCounters(long inline, long eager, long direct, long bounced, long emulated) {
    /** No bytes at all. */
    public static final PathCounters ZERO = new PathCounters(0, 0, 0, 0, 0);

    /** {@return the sums of these counters and {@code other}} */
    public PathCounters plus(PathCounters other) {
        return new PathCounters(
                inline + other.inline,
                eager + other.eager,
                direct + other.direct,
                bounced + other.bounced,
                emulated + other.emulated);
    }

    /** {@return what has been counted since {@code earlier}} */
    public PathCounters minus(PathCounters earlier) {
        return new PathCounters(
                inline - earlier.inline,
                eager - earlier.eager,
                direct - earlier.direct,
                bounced - earlier.bounced,
                emulated - earlier.emulated);
    }

    @Override
    public String toString() {
        return "inline=" + inline + " eager=" + eager + " direct=" + direct + " bounced=" + bounced + " emulated="
                + emulated;
    }
}
