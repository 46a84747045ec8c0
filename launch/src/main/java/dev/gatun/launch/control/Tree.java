package dev.gatun.launch.control;

import java.util.BitSet;

/** Which ranks of a job call which, besides the hub. */
final class Tree {
    static final int FAN_OUT = 8;

    /** The rank that reports deaths when the hub, in rank 0, is paused. */
    static final int WITNESS = 1;

    private Tree() {}

    /** {@return whether the rank gets the hub's feed from another rank} */
    static boolean hasParent(int rank) {
        return rank > FAN_OUT;
    }

    static int parent(int rank) {
        return (rank - 1) / FAN_OUT;
    }

    /** {@return the ranks to which this one relays the feed} The hub serves those of rank 0. */
    static BitSet children(int rank, int size) {
        long first = (long) rank * FAN_OUT + 1;
        return rank == 0 ? new BitSet() : between(first, first + FAN_OUT, size);
    }

    /** {@return the ranks that this one is the witness of} */
    static BitSet witnessed(int rank, int size) {
        return rank == WITNESS ? between(WITNESS + 1, size, size) : new BitSet();
    }

    /** {@return the ranks that need this one's address} */
    static BitSet callers(int rank, int size) {
        BitSet callers = children(rank, size);
        callers.or(witnessed(rank, size));
        return callers;
    }

    private static BitSet between(long first, long end, int size) {
        BitSet ranks = new BitSet();
        ranks.set(Math.clamp(first, 0, size), Math.clamp(end, 0, size));
        return ranks;
    }
}
