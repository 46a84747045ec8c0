package dev.gatun.transport.tcp;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * One message in a socket's stream, little-endian.
 *
 * <pre>
 *   0        4               8        16       24       32
 *   | length | MARK and kind | word 0 | word 1 | word 2 | payload of that length
 * </pre>
 */
final class Frame {
    static final int HEADER_BYTES = 32;

    /** Larger frames are no faster, and whatever part of one the socket refuses has to be copied. */
    static final int MAX_PAYLOAD_BYTES = 1 << 20;

    private static final int MARK = 0x4754_4e00;
    private static final int KIND_MASK = 0xff;
    private static final int KIND_AT = 4;
    private static final int WORDS_AT = 8;
    private static final ValueLayout.OfInt INT = ValueLayout.JAVA_INT_UNALIGNED.withOrder(LITTLE_ENDIAN);
    private static final ValueLayout.OfLong LONG = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(LITTLE_ENDIAN);

    private Frame() {}

    static void putHeader(MemorySegment to, long at, int kind, long word0, long word1, long word2, int length) {
        to.set(INT, at, length);
        to.set(INT, at + KIND_AT, MARK | kind);
        to.set(LONG, at + WORDS_AT, word0);
        to.set(LONG, at + WORDS_AT + Long.BYTES, word1);
        to.set(LONG, at + WORDS_AT + 2 * Long.BYTES, word2);
    }

    static boolean isWellFormed(MemorySegment from, long at) {
        int length = length(from, at);
        return (from.get(INT, at + KIND_AT) & ~KIND_MASK) == MARK && length >= 0 && length <= MAX_PAYLOAD_BYTES;
    }

    static int length(MemorySegment from, long at) {
        return from.get(INT, at);
    }

    static int kind(MemorySegment from, long at) {
        return from.get(INT, at + KIND_AT) & KIND_MASK;
    }

    static long word(MemorySegment from, long at, int index) {
        return from.get(LONG, at + WORDS_AT + (long) index * Long.BYTES);
    }
}
