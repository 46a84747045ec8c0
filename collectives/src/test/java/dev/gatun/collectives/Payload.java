package dev.gatun.collectives;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The three kinds of buffer, and bytes that depend on their position and a seed. */
public enum Payload {
    LIBRARY,
    NATIVE,
    HEAP;

    MemorySegment allocate(Communicator world, long bytes) {
        return switch (this) {
            case LIBRARY -> world.allocate(bytes);
            case NATIVE -> Arena.ofAuto().allocate(bytes);
            case HEAP -> MemorySegment.ofArray(new long[(int) (bytes / 8 + 1)]).asSlice(0, bytes);
        };
    }

    public static MemorySegment fill(MemorySegment segment, long seed) {
        long whole = segment.byteSize() & -8;
        for (long at = 0; at < whole; at += 8) {
            segment.set(JAVA_LONG_UNALIGNED, at, word(at, seed));
        }
        for (long at = whole; at < segment.byteSize(); at++) {
            segment.set(JAVA_BYTE, at, (byte) (word(at, seed) >>> 32));
        }
        return segment;
    }

    public static void check(MemorySegment segment, long seed) {
        long whole = segment.byteSize() & -8;
        for (long at = 0; at < segment.byteSize(); at += at < whole ? 8 : 1) {
            boolean right = at < whole
                    ? segment.get(JAVA_LONG_UNALIGNED, at) == word(at, seed)
                    : segment.get(JAVA_BYTE, at) == (byte) (word(at, seed) >>> 32);
            if (!right) {
                throw new AssertionError("byte " + at + " of " + segment.byteSize() + " is wrong, with seed " + seed);
            }
        }
    }

    private static long word(long at, long seed) {
        return (at + 1 + (seed << 40) + seed) * 0x9E3779B97F4A7C15L;
    }
}
