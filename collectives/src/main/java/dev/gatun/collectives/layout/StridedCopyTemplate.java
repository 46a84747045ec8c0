package dev.gatun.collectives.layout;

import dev.gatun.collectives.jit.Bits;
import dev.gatun.collectives.jit.Template;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;

/** The {@link Template} of {@link StridedCopy}. */
final class StridedCopyTemplate extends StridedCopy {
    private static final Shape SHAPE = Template.parameters(MethodHandles.lookup(), Shape.class);
    private static final Class<? extends MemorySegment> FROM = SHAPE.from().segmentClass();
    private static final Class<? extends MemorySegment> TO = SHAPE.to().segmentClass();
    private static final int WORD = Math.min(Long.BYTES, Integer.highestOneBit(SHAPE.blockBytes()));

    /** Where a block's last word starts. It overlaps the one before unless words fill the block exactly. */
    private static final int LAST = SHAPE.blockBytes() - WORD;

    @Override
    void run(
            MemorySegment from, long fromAt, long fromStride, MemorySegment to, long toAt, long toStride, long blocks) {
        MemorySegment source = FROM.cast(from);
        MemorySegment target = TO.cast(to);
        for (long i = 0; i < blocks; i++, fromAt += fromStride, toAt += toStride) {
            for (int word = 0; word < LAST; word += WORD) {
                Bits.set(target, toAt + word, WORD, Bits.get(source, fromAt + word, WORD));
            }
            Bits.set(target, toAt + LAST, WORD, Bits.get(source, fromAt + LAST, WORD));
        }
    }

    @Override
    void runListed(
            MemorySegment from,
            long fromAt,
            long[] fromStarts,
            MemorySegment to,
            long toAt,
            long[] toStarts,
            long[] bounds,
            int first,
            int end) {
        MemorySegment source = FROM.cast(from);
        MemorySegment target = TO.cast(to);
        for (int run = first; run < end; run++) {
            long x = fromAt + fromStarts[run];
            long y = toAt + toStarts[run];
            long bytes = bounds[run + 1] - bounds[run];
            if (bytes >= BULK_BYTES) {
                MemorySegment.copy(source, x, target, y, bytes);
                continue;
            }
            // Unlike word < bytes, this test spares a short loop the set-up for unrolling.
            for (long word = 0; bytes - word > 0; word += WORD) {
                Bits.set(target, y + word, WORD, Bits.get(source, x + word, WORD));
            }
        }
    }
}
