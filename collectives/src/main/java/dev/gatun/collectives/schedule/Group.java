package dev.gatun.collectives.schedule;

/**
 * The ranks that take part in one pattern, numbered from 0 as its members.
 *
 * @param self this rank as a member, or -1
 * @param firsts member {@code i} stands for the blocks from {@code firsts[i]} up to {@code firsts[i + 1]}
 */
@SuppressWarnings("ArrayRecordComponent")
record Group(int size, int self, int[] ranks, int[] firsts) {
    int rank(int member) {
        return ranks[member];
    }

    /** {@return the member that many places after this one, round the ring} */
    int after(int distance) {
        return Math.floorMod(self + distance, size);
    }
}
