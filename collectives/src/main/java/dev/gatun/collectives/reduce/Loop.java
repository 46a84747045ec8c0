package dev.gatun.collectives.reduce;

import java.lang.foreign.MemorySegment;

/** {@code out = left op right} for one {@link Shape}. All loops of a shape give the same bits. */
abstract class Loop {
    /** Combines a prefix of the {@code count} elements, as long as suits this loop, and returns its length. */
    abstract long run(
            MemorySegment left,
            long leftAt,
            MemorySegment right,
            long rightAt,
            MemorySegment out,
            long outAt,
            long count);
}
