package dev.gatun.transport.spi;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Memory that every rank of one host maps. Thread-safe. */
public interface SharedHeap {
    /** {@return zeroed whole pages, which return to the heap when {@code arena} closes} */
    MemorySegment allocate(long bytes, Arena arena);

    /** Keeps the pages of an allocation out of use after it is freed, because a peer may still touch them. */
    void quarantine(MemorySegment allocation);

    /** {@return the whole heap of a connected rank of the job, this rank included} */
    MemorySegment of(int jobRank);

    /** {@return where that heap starts in the rank's own address space} */
    long addressOf(int jobRank);
}
