package dev.gatun.bench.validate;

/** A round-robin tournament: every pair of ranks meets once, and no rank twice in a round. */
final class Rounds {
    /** Two ranks, the lower first. */
    record Pair(int low, int high) {
        static Pair of(int one, int other) {
            return new Pair(Math.min(one, other), Math.max(one, other));
        }

        boolean has(int rank) {
            return low == rank || high == rank;
        }
    }

    private Rounds() {}

    static int count(int ranks) {
        return ranks % 2 == 0 ? ranks - 1 : ranks;
    }

    /** {@return whom {@code rank} meets in {@code round}, or itself if it sits out} */
    static int partner(int ranks, int round, int rank) {
        int circle = count(ranks);
        if (rank == circle) {
            return round;
        }
        if (rank == round) {
            return circle == ranks ? rank : circle;
        }
        return Math.floorMod(2 * round - rank, circle);
    }
}
