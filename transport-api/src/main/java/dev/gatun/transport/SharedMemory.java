package dev.gatun.transport;

import dev.gatun.transport.spi.SharedHeap;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * Direct access to the memory of a channel's ranks, when they are all on one host, for a {@link Layer} that does its
 * own copying and synchronising. It belongs to the channel's thread.
 */
public final class SharedMemory {
    /** What {@link #lend} returns for memory that peers cannot map. */
    public static final long NOT_SHARED = -1;

    private final Route[] routes;
    private final LibraryMemory memory;
    private final Tally tally;
    private final MemorySegment[] heaps;
    private final long ownHeapAddress;
    private final List<Allocation> lent = new ArrayList<>();

    SharedMemory(Route[] routes, int rank, LibraryMemory memory, SharedHeap heap, Tally tally) {
        this.routes = routes;
        this.memory = memory;
        this.tally = tally;
        heaps = new MemorySegment[routes.length];
        for (Route route : routes) {
            heaps[route.peer] = heap.of(route.jobRank);
        }
        ownHeapAddress = heaps[rank].address();
    }

    /**
     * {@return a rank's board: memory that starts as zeros, has the same size on every rank, and stays readable after
     * that rank has left} Ask for this rank's own before writing to it, since that reserves the pages.
     */
    public MemorySegment board(int peer) {
        return routes[peer].transport.board(peer);
    }

    /** {@return all of a rank's library memory} Use only ranges that it has lent, and only until it takes them back. */
    public MemorySegment heap(int peer) {
        return heaps[peer];
    }

    /**
     * Keeps library memory from being freed until {@link #takeBack}.
     *
     * @return where {@code bytes} start in this rank's {@link #heap}, or {@link #NOT_SHARED}
     */
    public long lend(Span bytes) {
        Allocation allocation = memory.find(bytes);
        if (allocation == null) {
            return NOT_SHARED;
        }
        allocation.pin();
        lent.add(allocation);
        return bytes.segment().address() + bytes.offset() - ownHeapAddress;
    }

    /**
     * Ends every loan.
     *
     * @param finished whether the peers are known to have stopped using the memory; if not, it is never reused
     */
    public void takeBack(boolean finished) {
        while (!lent.isEmpty()) {
            Allocation allocation = lent.removeLast();
            if (!finished) {
                memory.quarantine(allocation);
            }
            allocation.unpin();
        }
    }

    /** Wakes every peer that sleeps in a wait, after a write that it may be waiting for. */
    public void wakeAll() {
        for (Route route : routes) {
            route.transport.wake(route.peer);
        }
    }

    /** Adds to the {@link PathCounters#direct} bytes. */
    public void countDirect(long bytes) {
        tally.direct += bytes;
    }

    /** Adds to the {@link PathCounters#eager} bytes. */
    public void countEager(long bytes) {
        tally.eager += bytes;
    }
}
