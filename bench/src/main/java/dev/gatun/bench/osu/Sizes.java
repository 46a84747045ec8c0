package dev.gatun.bench.osu;

import dev.gatun.transport.Setting;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The syntax of sizes on the command line. Every method throws IllegalArgumentException, naming the flag. */
final class Sizes {
    /** Far beyond any host's memory, and low enough that multiples of it cannot overflow. */
    private static final long LARGEST = 1L << 40;

    private Sizes() {}

    /** {@return the sizes in a list such as {@code 8,1000,64K}} */
    static List<Long> list(String flag, String text) {
        return Arrays.stream(text.split(",", -1)).map(size -> one(flag, size)).toList();
    }

    /** {@return the sizes that double through {@code MAX}, {@code MIN:MAX}, {@code MIN:} or {@code :MAX}} */
    static List<Long> doubling(String range, long defaultMax) {
        int colon = range.indexOf(':');
        String first = range.substring(0, Math.max(colon, 0));
        String last = range.substring(colon + 1);
        long min = first.isBlank() ? 1 : one("-m", first);
        long max = last.isBlank() ? Math.max(defaultMax, min) : one("-m", last);
        if (min > max) {
            throw new IllegalArgumentException("-m " + range + " holds no size: " + min + " is more than " + max);
        }
        List<Long> sizes = new ArrayList<>();
        for (long size = min; size <= max; size = Math.max(1, 2 * size)) {
            sizes.add(size);
        }
        return sizes;
    }

    static long one(String flag, String text) {
        try {
            long bytes = Setting.parseBytes(text);
            if (bytes > LARGEST) {
                throw new IllegalArgumentException("expected at most 1024G");
            }
            return bytes;
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(flag + " cannot take '" + text + "': " + e.getMessage(), e);
        }
    }
}
