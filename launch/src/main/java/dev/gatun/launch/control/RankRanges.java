package dev.gatun.launch.control;

import java.util.BitSet;
import java.util.StringJoiner;

/** Sets of ranks in words. */
public final class RankRanges {
    private RankRanges() {}

    /** {@return "rank 3", or "ranks 1, 4-7"} */
    public static String describe(BitSet ranks) {
        StringJoiner text = new StringJoiner(", ", ranks.cardinality() == 1 ? "rank " : "ranks ", "");
        for (int first = ranks.nextSetBit(0); first >= 0; ) {
            int end = ranks.nextClearBit(first);
            text.add(end == first + 1 ? String.valueOf(first) : first + "-" + (end - 1));
            first = ranks.nextSetBit(end);
        }
        return text.toString();
    }
}
