package dev.gatun.launch.control;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.StringJoiner;

/** Sets of ranks in words and on the wire. */
public final class RankRanges {
    private static final int RUN_BYTES = 3 * Integer.BYTES;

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

    /** {@return runs of (first, last, step), which are few for the members of a regular communicator} */
    static byte[] encode(BitSet ranks) {
        ByteBuffer runs = ByteBuffer.allocate(Math.ceilDiv(ranks.cardinality(), 2) * RUN_BYTES);
        for (int first = ranks.nextSetBit(0); first >= 0; ) {
            int step = Math.max(1, ranks.nextSetBit(first + 1) - first);
            int last = first;
            while (ranks.nextSetBit(last + 1) == last + step) {
                last += step;
            }
            runs.putInt(first).putInt(last).putInt(step);
            first = ranks.nextSetBit(last + 1);
        }
        return Arrays.copyOf(runs.array(), runs.position());
    }

    static BitSet decode(byte[] encoded, int size) throws ProtocolException {
        BitSet ranks = new BitSet();
        for (ByteBuffer runs = ByteBuffer.wrap(encoded); runs.remaining() >= RUN_BYTES; ) {
            int first = runs.getInt();
            int last = runs.getInt();
            int step = runs.getInt();
            if (first < ranks.length() || last < first || last >= size || step < 1 || step > size) {
                throw new ProtocolException("a notice is addressed to ranks " + first + " to " + last);
            }
            if (step == 1) {
                ranks.set(first, last + 1);
            } else {
                for (int rank = first; rank <= last; rank += step) {
                    ranks.set(rank);
                }
            }
        }
        return ranks;
    }
}
