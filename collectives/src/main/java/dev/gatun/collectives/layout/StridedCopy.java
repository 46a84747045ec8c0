package dev.gatun.collectives.layout;

import dev.gatun.collectives.jit.MemoryKind;
import dev.gatun.collectives.jit.Template;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import org.jspecify.annotations.Nullable;

/** Copies equally spaced blocks. Small blocks move word by word, in a loop compiled for their size. */
abstract class StridedCopy {
    /** From here up, a bulk copy per block costs little more than the bytes. */
    private static final int BULK_BYTES = 64;

    private static final Template<StridedCopy> TEMPLATE =
            new Template<>(MethodHandles.lookup(), "StridedCopyTemplate", StridedCopy.class);

    /** Filled on demand. A race makes a spare copy, which is harmless as they have no state. */
    private static final @Nullable StridedCopy[] LOOPS =
            new StridedCopy[BULK_BYTES * MemoryKind.COUNT * MemoryKind.COUNT];

    record Shape(int blockBytes, MemoryKind from, MemoryKind to) {}

    @SuppressWarnings("EnumOrdinal") // An index into LOOPS.
    static void copy(
            MemorySegment from,
            long fromAt,
            long fromStride,
            MemorySegment to,
            long toAt,
            long toStride,
            long blockBytes,
            long blocks) {
        if (blockBytes >= BULK_BYTES || blocks == 1) {
            for (long i = 0; i < blocks; i++) {
                MemorySegment.copy(from, fromAt + i * fromStride, to, toAt + i * toStride, blockBytes);
            }
            return;
        }
        MemoryKind fromKind = MemoryKind.of(from);
        MemoryKind toKind = MemoryKind.of(to);
        int slot = ((int) blockBytes * MemoryKind.COUNT + fromKind.ordinal()) * MemoryKind.COUNT + toKind.ordinal();
        StridedCopy loop = LOOPS[slot];
        if (loop == null) {
            loop = TEMPLATE.specialise(new Shape((int) blockBytes, fromKind, toKind));
            LOOPS[slot] = loop;
        }
        loop.run(from, fromAt, fromStride, to, toAt, toStride, blocks);
    }

    abstract void run(
            MemorySegment from, long fromAt, long fromStride, MemorySegment to, long toAt, long toStride, long blocks);
}
