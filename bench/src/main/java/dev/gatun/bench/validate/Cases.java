package dev.gatun.bench.validate;

import dev.gatun.transport.spi.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.stream.LongStream;

/** The lengths and offsets of the integrity check, packed into batches that each fit the destination once. */
final class Cases {
    /** Bytes on either side of a destination that must stay as they were. */
    static final int GUARD = 64;

    /** Offsets run from 0 to below this. */
    static final int OFFSETS = 8;

    private static final int OFFSET_PAIRS = OFFSETS * OFFSETS;
    private static final int PAIRS_OF_LONG_CASES = 4;
    private static final int EVERY_LENGTH_TO = 17;
    private static final int SOURCE_POSITIONS = 67;
    private static final int MOST_PER_BATCH = 512;

    /** Odd, so that successive cases visit all the pairs of offsets. */
    private static final int STRIDE = 11;

    /** One transfer, from a position in the source to one in the destination. */
    record Case(long from, long to, long length) {}

    private Cases() {}

    /** {@return room for the longest case at any position} */
    static long sourceBytes(Effort effort) {
        return effort.largeBytes() + (SOURCE_POSITIONS + 4L) * GUARD;
    }

    static long destinationBytes(Effort effort) {
        return 2 * sourceBytes(effort);
    }

    /** {@return the short lengths, and those on either side of each power of two and each of the transport's limits} */
    static NavigableSet<Long> lengths(Limits limits, Effort effort) {
        NavigableSet<Long> lengths = new TreeSet<>();
        LongStream.rangeClosed(0, EVERY_LENGTH_TO).forEach(lengths::add);
        LongStream.concat(
                        LongStream.iterate(1, size -> size <= effort.largeBytes(), size -> 2 * size),
                        LongStream.of(
                                limits.maxInlineBytes(),
                                limits.eagerBytes(),
                                limits.maxSendBytes(),
                                limits.maxTransferBytes()))
                .filter(threshold -> threshold > 0 && threshold <= effort.largeBytes())
                .forEach(threshold -> lengths.addAll(List.of(threshold - 1, threshold, threshold + 1)));
        return lengths;
    }

    /**
     * {@return the cases}
     *
     * @param thorough if false, each length gets one pair of offsets
     * @param pass shifts the offsets of the lengths that do not get them all
     */
    static List<List<Case>> batches(Limits limits, Effort effort, boolean thorough, int pass) {
        List<List<Case>> batches = new ArrayList<>();
        long free = Long.MAX_VALUE / 2;
        long number = pass;
        for (long length : lengths(limits, effort)) {
            int pairs = !thorough ? 1 : length <= effort.allOffsetsBytes() + 1 ? OFFSET_PAIRS : PAIRS_OF_LONG_CASES;
            long room = Math.ceilDiv(length + OFFSETS, GUARD) * GUARD + 2 * GUARD;
            for (int i = 0; i < pairs; i++, number++) {
                if (free + room > destinationBytes(effort) || batches.getLast().size() == MOST_PER_BATCH) {
                    batches.add(new ArrayList<>());
                    free = 0;
                }
                long offsets = number * STRIDE % OFFSET_PAIRS;
                // Sources move about, so that what an earlier case left in a staging buffer is never right.
                long from = (1 + number % SOURCE_POSITIONS) * GUARD + offsets / OFFSETS;
                batches.getLast().add(new Case(from, free + GUARD + offsets % OFFSETS, length));
                free += room;
            }
        }
        return batches;
    }
}
