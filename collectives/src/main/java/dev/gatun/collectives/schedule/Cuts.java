package dev.gatun.collectives.schedule;

/** Where each rank's block lies in one pass. A range of several blocks is meaningful only if they are adjacent. */
final class Cuts {
    private final long[] starts;
    private final long[] ends;

    Cuts(int blocks) {
        starts = new long[blocks];
        ends = new long[blocks];
    }

    /** {@return the size of the first {@code part} of {@code parts} nearly equal parts of {@code total}} */
    static long share(long total, int part, int parts) {
        return total / parts * part + Math.min(part, total % parts);
    }

    void set(int position, long start, long bytes) {
        starts[position] = start;
        ends[position] = start + bytes;
    }

    /** Cuts a range into nearly equal blocks of whole units. */
    void setEvenly(long at, long bytes, long unit) {
        long units = bytes / unit;
        for (int i = 0; i < starts.length; i++) {
            starts[i] = i == 0 ? at : ends[i - 1];
            ends[i] = at + share(units, i + 1, starts.length) * unit;
        }
    }

    long start(Group group, int member) {
        return starts[group.firsts()[member]];
    }

    /** {@return the length of the blocks of {@code members} members from {@code first} on} */
    long bytes(Group group, int first, int members) {
        return ends[group.firsts()[first + members] - 1] - start(group, first);
    }

    long start(int position) {
        return starts[position];
    }

    /** {@return the length of all the blocks} */
    long bytes() {
        return ends[ends.length - 1] - starts[0];
    }
}
