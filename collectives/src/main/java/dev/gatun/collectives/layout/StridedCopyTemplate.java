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
}
