package dev.gatun.bench.data;

import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;

/**
 * Position-dependent input for a sum over ranks. The numbers are small and whole, so the sum is the same in any order
 * and can be compared bit for bit.
 */
public final class Summands {
    private static final int MASK = 15;
    private static final int BLOCK_ELEMENTS = 4096;

    private final ElementType type;
    private final Pattern[] patterns;

    /** Makes the numbers that {@code ranks} ranks give in {@code round}. */
    public Summands(ElementType type, int ranks, long round) {
        this.type = type;
        patterns = IntStream.range(0, ranks)
                .mapToObj(rank -> Pattern.of(round, rank))
                .toArray(Pattern[]::new);
    }

    /** Fills {@code memory} with the numbers of {@code rank}. */
    public void fill(MemorySegment memory, int rank) {
        long count = memory.byteSize() / type.bytes();
        for (long i = 0; i < count; i++) {
            type.set(memory, i, patterns[rank].byteAt(i) & MASK);
        }
    }

    /** {@return the index of the first wrong element, or -1} The sums start with that of element {@code first}. */
    public long firstWrongSum(MemorySegment sums, long first) {
        int width = type.bytes();
        long count = sums.byteSize() / width;
        MemorySegment expected = MemorySegment.ofArray(new byte[BLOCK_ELEMENTS * width]);
        for (long done = 0; done < count; done += BLOCK_ELEMENTS) {
            long length = Math.min(BLOCK_ELEMENTS, count - done);
            for (long i = 0; i < length; i++) {
                type.set(expected, i, sumAt(first + done + i));
            }
            long at = sums.asSlice(done * width, length * width).mismatch(expected.asSlice(0, length * width));
            if (at >= 0) {
                return done + at / width;
            }
        }
        return -1;
    }

    private int sumAt(long index) {
        int sum = 0;
        for (Pattern pattern : patterns) {
            sum += pattern.byteAt(index) & MASK;
        }
        return sum;
    }
}
