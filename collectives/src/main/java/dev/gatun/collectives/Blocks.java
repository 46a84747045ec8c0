package dev.gatun.collectives;

import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;

/**
 * How a buffer divides into one block per rank: MPI's counts and displacements, both in elements of the buffer's
 * datatype. Immutable, so make it once and reuse it.
 */
public final class Blocks {
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    private final long[] counts;
    private final long[] displacements;
    private final long total;
    private final long end;
    private final long fingerprint;
    private final boolean consecutive;
    private final boolean overlapping;

    private Blocks(long[] counts, long[] displacements) {
        this.counts = counts;
        this.displacements = displacements;
        long sum = 0;
        long last = 0;
        long hash = 0;
        boolean inOrder = true;
        for (int rank = 0; rank < counts.length; rank++) {
            if (counts[rank] < 0 || displacements[rank] < 0 || (displacements[rank] + counts[rank]) < 0) {
                throw new IllegalArgumentException("the block of rank " + rank + " has count " + counts[rank]
                        + " and displacement " + displacements[rank] + "; each, and their sum, must be 0 to 2^63 - 1");
            }
            if (counts[rank] > 0) {
                inOrder &= displacements[rank] == sum;
                last = Math.max(last, displacements[rank] + counts[rank]);
            }
            sum += counts[rank];
            hash = (hash + counts[rank]) * GOLDEN_RATIO;
        }
        total = sum;
        end = last;
        fingerprint = hash;
        consecutive = inOrder;
        overlapping = !inOrder && overlap(counts, displacements);
    }

    /** {@return blocks of these counts that follow each other in rank order} */
    public static Blocks of(long... counts) {
        long[] displacements = new long[counts.length];
        for (int rank = 1; rank < counts.length; rank++) {
            displacements[rank] = displacements[rank - 1] + counts[rank - 1];
        }
        return new Blocks(counts.clone(), displacements);
    }

    /** {@return blocks of these counts that follow each other in rank order} */
    public static Blocks of(int[] counts) {
        return of(Arrays.stream(counts).asLongStream().toArray());
    }

    /** {@return blocks that start at the given displacements} Blocks that are received into must not overlap. */
    public static Blocks of(long[] counts, long[] displacements) {
        if (counts.length != displacements.length) {
            throw new IllegalArgumentException("each block needs a count and a displacement, but there are "
                    + counts.length + " counts and " + displacements.length + " displacements");
        }
        return new Blocks(counts.clone(), displacements.clone());
    }

    private static boolean overlap(long[] counts, long[] displacements) {
        int[] sorted = IntStream.range(0, counts.length)
                .filter(rank -> counts[rank] > 0)
                .boxed()
                .sorted(Comparator.comparingLong(rank -> displacements[rank]))
                .mapToInt(Integer::intValue)
                .toArray();
        return IntStream.range(1, sorted.length)
                .anyMatch(i -> displacements[sorted[i - 1]] + counts[sorted[i - 1]] > displacements[sorted[i]]);
    }

    /** {@return the number of blocks} */
    public int size() {
        return counts.length;
    }

    /** {@return the elements in the block of {@code rank}} */
    public long count(int rank) {
        return counts[rank];
    }

    /** {@return the first element of the block of {@code rank}} */
    public long displacement(int rank) {
        return displacements[rank];
    }

    /** {@return the sum of the counts} */
    public long total() {
        return total;
    }

    /** {@return how many elements a buffer needs to hold every block} */
    public long end() {
        return end;
    }

    /** A hash that is linear in the counts, so that times the element size it is the same for equal packed sizes. */
    long fingerprint() {
        return fingerprint;
    }

    boolean isConsecutive() {
        return consecutive;
    }

    boolean isOverlapping() {
        return overlapping;
    }

    @Override
    public String toString() {
        return "counts " + Arrays.toString(counts) + " at " + Arrays.toString(displacements);
    }
}
