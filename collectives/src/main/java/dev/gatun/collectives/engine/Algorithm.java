package dev.gatun.collectives.engine;

import java.util.Locale;

/** The names of algorithms. {@link SelectionTable} says which collectives have which. */
public enum Algorithm {
    SHARED_MEMORY,
    HIERARCHICAL,
    DISSEMINATION,
    LINEAR,
    BINOMIAL,
    TREE,
    PIPELINED,
    SCATTER_ALLGATHER,
    RECURSIVE_DOUBLING,
    RECURSIVE_HALVING,
    BUTTERFLY,
    NON_OVERLAPPING,
    RING,
    RABENSEIFNER,
    BRUCK,
    PAIRWISE,

    /** Moves no data: it proves that all ranks are about to split the same allreduce over threads. */
    THREAD_SPLIT;

    private final String label = name().toLowerCase(Locale.ROOT);

    /** {@return whether a reduction by this algorithm combines its operands in rank order} */
    public boolean keepsOrder() {
        return this != RING && this != RECURSIVE_HALVING;
    }

    @Override
    public String toString() {
        return label;
    }
}
