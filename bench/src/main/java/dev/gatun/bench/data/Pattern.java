package dev.gatun.bench.data;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/**
 * An endless run of bytes that depend on their position and on a seed, so that bytes which are shifted, repeated, stale
 * or from the wrong sender are noticed.
 */
public record Pattern(long seed) {
    private static final ValueLayout.OfLong WORD = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    /** {@return the pattern for some numbers that tell messages apart, such as sender and round} */
    public static Pattern of(long... identity) {
        long seed = 0;
        for (long part : identity) {
            seed = new Pattern(seed).word(part);
        }
        return new Pattern(seed);
    }

    /** {@return the eight bytes from position {@code 8 * index}, least significant first} */
    public long word(long index) {
        long bits = seed + (index + 1) * GOLDEN_RATIO;
        bits = (bits ^ (bits >>> 30)) * 0xBF58476D1CE4E5B9L;
        bits = (bits ^ (bits >>> 27)) * 0x94D049BB133111EBL;
        return bits ^ (bits >>> 31);
    }

    /** {@return the byte at {@code position}} */
    public byte byteAt(long position) {
        return (byte) (word(position / Long.BYTES) >>> (position % Long.BYTES * Byte.SIZE));
    }

    /** Writes the start of the pattern to the whole of {@code memory}. */
    public void fill(MemorySegment memory) {
        write(memory, 0);
    }

    /** Makes every byte of {@code memory} differ from the pattern, so that one which never arrives is noticed. */
    public void fillOpposite(MemorySegment memory) {
        write(memory, -1);
    }

    private void write(MemorySegment memory, long flip) {
        long words = memory.byteSize() / Long.BYTES;
        for (long i = 0; i < words; i++) {
            memory.setAtIndex(WORD, i, word(i) ^ flip);
        }
        for (long at = words * Long.BYTES; at < memory.byteSize(); at++) {
            memory.set(JAVA_BYTE, at, (byte) (byteAt(at) ^ flip));
        }
    }

    /** {@return the position of the first byte of {@code memory} that is not the pattern's, or -1} */
    public long firstMismatch(MemorySegment memory) {
        long words = memory.byteSize() / Long.BYTES;
        long matched = 0;
        while (matched < words && memory.getAtIndex(WORD, matched) == word(matched)) {
            matched++;
        }
        for (long at = matched * Long.BYTES; at < memory.byteSize(); at++) {
            if (memory.get(JAVA_BYTE, at) != byteAt(at)) {
                return at;
            }
        }
        return -1;
    }
}
