package dev.gatun.transport;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** A channel's bounce and staging buffers, allocated when first needed. Routes bound how many they hold. */
final class SlotPool {
    static final int SLOT_BYTES = 128 * 1024;
    static final int SLOTS_PER_ROUTE = 4;

    record Slot(MemorySegment segment, Allocation allocation) {}

    private final LibraryMemory memory;
    private final ArrayDeque<Slot> idle = new ArrayDeque<>();
    private final List<Slot> all = new ArrayList<>();

    SlotPool(LibraryMemory memory) {
        this.memory = memory;
    }

    Slot take() {
        Slot slot = idle.pollLast();
        if (slot == null) {
            MemorySegment segment = memory.allocate(SLOT_BYTES);
            slot = new Slot(segment, Objects.requireNonNull(memory.find(Span.of(segment))));
            all.add(slot);
        }
        return slot;
    }

    void give(Slot slot) {
        idle.addLast(slot);
    }

    void freeAll() {
        all.forEach(slot -> memory.free(slot.segment));
        all.clear();
        idle.clear();
    }
}
