package dev.gatun.transport.verbs;

import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WC_SUCCESS;

import dev.gatun.transport.verbs.bindings.ibv_wc;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.concurrent.locks.Condition;

/** A completion queue of the {@link StrictFabric}, with its channel. */
final class StrictCompletions {
    final Condition event;
    final int capacity;
    final ArrayDeque<Entry> entries = new ArrayDeque<>();
    volatile boolean hasEntries;
    boolean armed;
    boolean notified;

    /** Polling an entry frees its queue pair's send slots below {@code frees}. */
    record Entry(long id, int status, StrictQueuePair pair, int length, long frees) {}

    private final StrictFabric fabric;

    StrictCompletions(StrictFabric fabric, int capacity) {
        this.fabric = fabric;
        this.capacity = capacity;
        event = fabric.lock.newCondition();
    }

    void add(Entry entry) {
        fabric.require(entries.size() < capacity, "a completion queue overran");
        entries.add(entry);
        hasEntries = true;
        if (armed) {
            armed = false;
            notified = true;
            event.signalAll();
        }
    }

    int poll(int most, long address) {
        int count = Math.min(most, entries.size());
        for (int i = 0; i < count; i++) {
            Entry entry = entries.remove();
            // Only these fields mean anything, and the length only on success.
            MemorySegment out = StrictContext.at(address + i * ibv_wc.sizeof(), ibv_wc.sizeof())
                    .fill((byte) -1);
            ibv_wc.wr_id(out, entry.id);
            ibv_wc.status(out, entry.status);
            ibv_wc.qp_num(out, entry.pair.number);
            ibv_wc.vendor_err(out, 0x88);
            if (entry.status == IBV_WC_SUCCESS()) {
                ibv_wc.byte_len(out, entry.length);
            }
            entry.pair.freed = Math.max(entry.pair.freed, entry.frees);
        }
        hasEntries = !entries.isEmpty();
        return count;
    }
}
