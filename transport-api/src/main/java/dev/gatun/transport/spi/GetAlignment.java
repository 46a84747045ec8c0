package dev.gatun.transport.spi;

/**
 * What the three numbers of a get must be multiples of. Each is a power of two up to {@value #MAX}, and 1 means no
 * rule. Zero is refused: as a mask it reads "nothing is aligned", which turns every get into copied sends.
 */
public record GetAlignment(int remoteAddress, int length, int localAddress) {
    /** The smallest page: a widened get must stay inside the pages that were registered. */
    public static final int MAX = 4096;

    /** No rule at all. */
    public static final GetAlignment NONE = new GetAlignment(1, 1, 1);

    /** Refuses anything but powers of two. */
    public GetAlignment {
        for (int alignment : new int[] {remoteAddress, length, localAddress}) {
            if (alignment < 1 || alignment > MAX || Integer.bitCount(alignment) != 1) {
                throw new IllegalArgumentException(
                        "an alignment is a power of two from 1 (no rule) to " + MAX + ", not " + alignment);
            }
        }
    }

    /** {@return the largest of the three} */
    public int coarsest() {
        return Math.max(remoteAddress, Math.max(length, localAddress));
    }
}
