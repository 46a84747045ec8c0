package dev.gatun.transport.shm;

import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;

/** The unused parts of a range of offsets: best fit, with neighbours merged. */
final class FreeRanges {
    static final long NONE = -1;

    private record Range(long offset, long length) implements Comparable<Range> {
        @Override
        public int compareTo(Range other) {
            return length != other.length ? Long.compare(length, other.length) : Long.compare(offset, other.offset);
        }
    }

    private final NavigableMap<Long, Range> byOffset = new TreeMap<>();
    private final NavigableSet<Range> byLength = new TreeSet<>();

    FreeRanges(long length) {
        add(new Range(0, length));
    }

    /** {@return the offset of {@code length} unused bytes, or {@link #NONE}} */
    long take(long length) {
        Range fit = byLength.ceiling(new Range(0, length));
        if (fit == null) {
            return NONE;
        }
        remove(fit);
        if (fit.length > length) {
            add(new Range(fit.offset + length, fit.length - length));
        }
        return fit.offset;
    }

    void give(long offset, long length) {
        long start = offset;
        long end = offset + length;
        Map.Entry<Long, Range> before = byOffset.lowerEntry(offset);
        if (before != null && before.getKey() + before.getValue().length == offset) {
            start = before.getKey();
            remove(before.getValue());
        }
        Range after = byOffset.get(end);
        if (after != null) {
            end += after.length;
            remove(after);
        }
        add(new Range(start, end - start));
    }

    private void add(Range range) {
        byOffset.put(range.offset, range);
        byLength.add(range);
    }

    private void remove(Range range) {
        byOffset.remove(range.offset);
        byLength.remove(range);
    }
}
