package dev.gatun.collectives.reduce;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Starts with an {@link ArrayLoop}, and changes to the Vector API once a {@link Rehearsal} has shown it to be faster.
 * Threads share the fields without a lock: loops have no state, and a lost update only delays the change.
 */
final class AdaptiveLoop extends Loop {
    private static final boolean HAS_VECTOR_MODULE =
            ModuleLayer.boot().findModule("jdk.incubator.vector").isPresent();

    /** About a millisecond of work, so that a short program never loads the Vector API. */
    private static final long ELEMENTS_BEFORE_REHEARSAL = 1 << 21;

    private static final long ELEMENTS_PER_CALL = 1024;

    /** Shorter runs do not repay the copies into arrays. */
    private static final long MIN_ARRAY_ELEMENTS = 64;

    private final Shape shape;
    private @Nullable Loop array;
    private volatile @Nullable Loop vector;
    private long work;
    private boolean rehearsed = !HAS_VECTOR_MODULE;

    AdaptiveLoop(Shape shape) {
        this.shape = shape;
    }

    @Override
    long run(
            MemorySegment left,
            long leftAt,
            MemorySegment right,
            long rightAt,
            MemorySegment out,
            long outAt,
            long count) {
        Loop loop = vector;
        if (loop == null) {
            if (!rehearsed) account(count);
            if (count < MIN_ARRAY_ELEMENTS) return 0;
            loop = arrayLoop();
        }
        return loop.run(left, leftAt, right, rightAt, out, outAt, count);
    }

    private Loop arrayLoop() {
        Loop loop = array;
        if (loop == null) {
            loop = shape.arrayLoop();
            array = loop;
        }
        return loop;
    }

    private synchronized void account(long count) {
        work += ELEMENTS_PER_CALL + count;
        if (work >= ELEMENTS_BEFORE_REHEARSAL && !rehearsed) {
            rehearsed = true;
            Rehearsal.start(shape, arrayLoop(), faster -> vector = faster);
        }
    }
}
