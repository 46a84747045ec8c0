package dev.gatun.collectives.schedule;

import dev.gatun.transport.Job;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One communicator's scratch: library memory, allocated when first needed and kept for the next call. */
final class ScratchPool {
    private static final long SMALLEST_BYTES = 16 << 10;

    /** Calls that overlap share this much. A call that needs more, which takes huge elements, runs alone. */
    private static final long BUDGET_BYTES = 32 << 20;

    private final Job job;
    private final List<MemorySegment> all = new ArrayList<>();
    private final List<MemorySegment> idle = new ArrayList<>();
    private long held;

    ScratchPool(Job job) {
        this.job = job;
    }

    /** {@return at least that many bytes, or null until some have been given back} */
    @Nullable
    MemorySegment take(long bytes) {
        if (bytes == 0) {
            return MemorySegment.NULL;
        }
        int best = -1;
        for (int i = 0; i < idle.size(); i++) {
            long size = idle.get(i).byteSize();
            if (size >= bytes && (best < 0 || size < idle.get(best).byteSize())) {
                best = i;
            }
        }
        return best >= 0 ? idle.remove(best) : grow(Math.max(SMALLEST_BYTES, Long.highestOneBit(2 * bytes - 1)));
    }

    private @Nullable MemorySegment grow(long bytes) {
        while (!idle.isEmpty()) {
            MemorySegment tooSmall = idle.removeLast();
            all.removeIf(block -> block.scope().equals(tooSmall.scope()));
            held -= tooSmall.byteSize();
            job.free(tooSmall);
        }
        if (held > 0 && held + bytes > BUDGET_BYTES) {
            return null;
        }
        all.add(job.allocate(bytes));
        held += bytes;
        return all.getLast();
    }

    void giveBack(MemorySegment block) {
        if (block.byteSize() > 0) {
            idle.add(block);
        }
    }

    long heldBytes() {
        return held;
    }

    /** To be called once the channel has closed, when nothing is in flight. */
    void free() {
        for (MemorySegment block : all) {
            if (block.scope().isAlive()) {
                job.free(block);
            }
        }
        all.clear();
        idle.clear();
        held = 0;
    }
}
