package dev.gatun.collectives.layout;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * An immutable tree that maps a packed stream onto memory. The factories merge whatever is adjacent, so memory without
 * gaps is always one dense block, and throw {@link ArithmeticException} on overflow.
 */
public abstract sealed class Layout {
    /** How much memory is swept at a time when it is swept once per field, so that it stays in the first-level cache. */
    private static final long TILE_BYTES = 8192;

    private static final long MIN_TILE_COPIES = 16;

    private final long size;
    private final long reach;

    private Layout(long size, long reach) {
        this.size = size;
        this.reach = reach;
    }

    /** Consecutive bytes. */
    public static Layout dense(long bytes) {
        return new Dense(bytes);
    }

    /** {@code count} copies of this, each {@code strideBytes} after the last. */
    public final Layout repeat(long count, long strideBytes) {
        if (count == 1) return this;
        if (count == 0 || size == 0 || (isDense() && strideBytes == size)) {
            return new Dense(Math.multiplyExact(count, size));
        }
        if (this instanceof Strided inner
                && strideBytes % inner.count == 0
                && strideBytes / inner.count == inner.stride) {
            return new Strided(inner.child, Math.multiplyExact(count, inner.count), inner.stride);
        }
        return new Strided(this, count, strideBytes);
    }

    /** Runs of {@code lengths[i]} copies of this, starting at {@code displacements[i]}, both in units of {@code extent}. */
    public final Layout index(long[] lengths, long[] displacements, long extent) {
        long[] starts = new long[lengths.length];
        long[] packedStarts = new long[lengths.length + 1];
        int runs = 0;
        long end = -1;
        long farthest = 0;
        for (int i = 0; i < lengths.length; i++) {
            if (lengths[i] == 0 || size == 0) continue;
            if (displacements[i] != end) {
                starts[runs++] = Math.multiplyExact(displacements[i], extent);
                packedStarts[runs] = packedStarts[runs - 1];
            }
            packedStarts[runs] = Math.addExact(packedStarts[runs], Math.multiplyExact(lengths[i], size));
            end = Math.addExact(displacements[i], lengths[i]);
            farthest = Math.max(farthest, reach(end, extent));
        }
        if (runs == 0) return new Dense(0);
        if (runs == 1 && starts[0] == 0) return repeat(packedStarts[1] / size, extent);
        return new Indexed(this, extent, Arrays.copyOf(starts, runs), Arrays.copyOf(packedStarts, runs + 1), farthest);
    }

    /** The length of the packed stream. */
    public final long size() {
        return size;
    }

    /** The offset just past the last byte touched by {@code count} copies {@code stride} apart. */
    public final long reach(long count, long stride) {
        return count == 0 || size == 0 ? 0 : Math.addExact(Math.multiplyExact(count - 1, stride), reach);
    }

    /** Whether memory and packed stream are the same bytes. */
    public final boolean isDense() {
        return this instanceof Dense;
    }

    /** Moves the {@code bytes > 0} of the packed stream that follow its first {@code skip}; memory starts {@code at}. */
    abstract void moveRange(Mover mover, long at, MemorySegment packed, long packedAt, long skip, long bytes);

    /** Moves {@code n} whole copies, which start a stride apart on each side. */
    abstract void moveCopies(
            Mover mover, long at, long stride, MemorySegment packed, long packedAt, long packedStride, long n);

    /** {@link #moveRange} over a row of copies of this, {@code stride} apart. */
    final void moveRow(Mover mover, long at, long stride, MemorySegment packed, long packedAt, long skip, long bytes) {
        if (isDense() && stride == size) {
            moveRange(mover, at, packed, packedAt, skip, bytes);
            return;
        }
        at += skip / size * stride;
        long intoFirst = skip % size;
        if (intoFirst > 0) {
            long head = Math.min(bytes, size - intoFirst);
            moveRange(mover, at, packed, packedAt, intoFirst, head);
            at += stride;
            packedAt += head;
            bytes -= head;
        }
        long tile = isDense() ? Long.MAX_VALUE : Math.max(MIN_TILE_COPIES, TILE_BYTES / Math.max(size, stride));
        while (bytes >= size) {
            long n = Math.min(tile, bytes / size);
            moveCopies(mover, at, stride, packed, packedAt, size, n);
            at += n * stride;
            packedAt += n * size;
            bytes -= n * size;
        }
        if (bytes > 0) moveRange(mover, at, packed, packedAt, 0, bytes);
    }

    /** Moves {@code n} rows of {@code length} copies each, with the longer of the two loops innermost. */
    final void moveRows(
            Mover mover,
            long at,
            long rowStride,
            MemorySegment packed,
            long packedAt,
            long packedRowStride,
            long n,
            long length,
            long stride) {
        if (isDense() && stride == size) {
            mover.move(at, rowStride, packed, packedAt, packedRowStride, length * size, n);
        } else if (n > length) {
            for (long i = 0; i < length; i++) {
                moveCopies(mover, at + i * stride, rowStride, packed, packedAt + i * size, packedRowStride, n);
            }
        } else {
            for (long i = 0; i < n; i++) {
                moveRow(mover, at + i * rowStride, stride, packed, packedAt + i * packedRowStride, 0, length * size);
            }
        }
    }

    private static final class Dense extends Layout {
        Dense(long bytes) {
            super(bytes, bytes);
        }

        @Override
        void moveRange(Mover mover, long at, MemorySegment packed, long packedAt, long skip, long bytes) {
            mover.move(at + skip, 0, packed, packedAt, 0, bytes, 1);
        }

        @Override
        void moveCopies(
                Mover mover, long at, long stride, MemorySegment packed, long packedAt, long packedStride, long n) {
            mover.move(at, stride, packed, packedAt, packedStride, size(), n);
        }
    }

    private static final class Strided extends Layout {
        private final Layout child;
        private final long count;
        private final long stride;

        Strided(Layout child, long count, long stride) {
            super(Math.multiplyExact(count, child.size), child.reach(count, stride));
            this.child = child;
            this.count = count;
            this.stride = stride;
        }

        @Override
        void moveRange(Mover mover, long at, MemorySegment packed, long packedAt, long skip, long bytes) {
            child.moveRow(mover, at, stride, packed, packedAt, skip, bytes);
        }

        @Override
        void moveCopies(
                Mover mover, long at, long rowStride, MemorySegment packed, long packedAt, long packedStride, long n) {
            child.moveRows(mover, at, rowStride, packed, packedAt, packedStride, n, count, stride);
        }
    }

    private static final class Indexed extends Layout {
        private final Layout child;
        private final long extent;
        private final long[] starts;

        /** Strictly increasing, with the total size last. */
        private final long[] packedStarts;

        Indexed(Layout child, long extent, long[] starts, long[] packedStarts, long reach) {
            super(packedStarts[starts.length], reach);
            this.child = child;
            this.extent = extent;
            this.starts = starts;
            this.packedStarts = packedStarts;
        }

        @Override
        void moveRange(Mover mover, long at, MemorySegment packed, long packedAt, long skip, long bytes) {
            long end = skip + bytes;
            long origin = packedAt - skip;
            int first = runAt(skip);
            int last = runAt(end - 1);
            int run = first;
            if (last - first > 1
                    && child.isDense()
                    && extent == child.size
                    && mover.memory().isContiguous()) {
                moveRun(mover, at, packed, origin, first, skip, end);
                int word = (int) Long.lowestOneBit(extent | Long.BYTES);
                mover.moveListed(at, starts, packed, origin, packedStarts, first + 1, last, word);
                run = last;
            }
            for (; run <= last; run++) moveRun(mover, at, packed, origin, run, skip, end);
        }

        private int runAt(long packedOffset) {
            int found = Arrays.binarySearch(packedStarts, packedOffset);
            return found >= 0 ? found : -found - 2;
        }

        /** Moves what one run has of the stream from {@code start} to {@code end}, whose byte 0 is at {@code origin}. */
        private void moveRun(Mover mover, long at, MemorySegment packed, long origin, int run, long start, long end) {
            long from = Math.max(start, packedStarts[run]);
            long bytes = Math.min(end, packedStarts[run + 1]) - from;
            child.moveRow(mover, at + starts[run], extent, packed, origin + from, from - packedStarts[run], bytes);
        }

        @Override
        void moveCopies(
                Mover mover, long at, long stride, MemorySegment packed, long packedAt, long packedStride, long n) {
            for (int run = 0; run < starts.length; run++) {
                long length = (packedStarts[run + 1] - packedStarts[run]) / child.size;
                long runAt = packedAt + packedStarts[run];
                child.moveRows(mover, at + starts[run], stride, packed, runAt, packedStride, n, length, extent);
            }
        }
    }
}
