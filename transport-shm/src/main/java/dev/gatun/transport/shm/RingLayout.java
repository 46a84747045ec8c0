package dev.gatun.transport.shm;

import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;

/**
 * The layout of a ring, which one rank writes and one reads.
 *
 * <pre>
 *   ring     | records: capacity bytes | overhang | ... | the reader's position |
 *   record   | header | word 0 | word 1 | word 2 | up to 32 bytes |           one cache line
 *        or  | header | word 0 | word 1 | word 2 |                | payload ... whole cache lines
 *   header   length (32 bits), kind (8), lap (2)
 * </pre>
 *
 * The header is written last, with release, and read with acquire. Its lap alternates between 1 and 2, so last lap's
 * headers are ignored and nobody needs to erase them. Records never wrap: the last of a lap runs into the overhang and
 * counts as ending at the capacity. Positions count bytes for ever, and are only ever subtracted or masked.
 */
record RingLayout(int capacity, int maxPayload) {
    static final VarHandle WORD = ValueLayout.JAVA_LONG.varHandle();

    static final int LINE = 64;
    static final int WORD0 = 8;
    static final int WORD1 = 16;
    static final int WORD2 = 24;
    static final int INLINE_OFFSET = 32;
    static final int INLINE_BYTES = LINE - INLINE_OFFSET;
    static final int LAP_MASK = 3;

    private static final int KIND_SHIFT = 8;
    private static final int LENGTH_SHIFT = 32;

    /** Adjacent cache lines are prefetched in pairs, so the reader's position keeps two lines to itself. */
    private static final int PADDING = 2 * LINE;

    long readerPositionOffset() {
        return (long) capacity + maxPayload + PADDING;
    }

    long bytes() {
        return readerPositionOffset() + PADDING;
    }

    static int payloadOffset(int length) {
        return length <= INLINE_BYTES ? INLINE_OFFSET : LINE;
    }

    /** {@return how far a record at {@code offset} moves the position} */
    static int advance(int offset, int length, int capacity) {
        return Math.min((payloadOffset(length) + length + LINE - 1) & -LINE, capacity - offset);
    }

    static int lap(long position, int capacity) {
        return (position & capacity) == 0 ? 1 : 2;
    }

    static long header(int lap, int kind, int length) {
        return (long) length << LENGTH_SHIFT | (long) kind << KIND_SHIFT | lap;
    }

    static int kind(long header) {
        return (int) header >>> KIND_SHIFT;
    }

    static int length(long header) {
        return (int) (header >>> LENGTH_SHIFT);
    }
}
