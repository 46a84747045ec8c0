package dev.gatun.transport.verbs;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;

/** Registered buffers of one size, made in blocks as they are needed and kept until closing. Thread-safe. */
final class Buffers implements AutoCloseable {
    private static final long PAGE_BYTES = 4096;

    private final Adapter adapter;
    private final int bufferBytes;
    private final Arena arena;
    private final Teardown registrations = new Teardown();

    // Copied on write, so that finding a completion's buffer takes no lock.
    @SuppressWarnings("VolatileArray")
    private volatile Buffer[] all = {};

    /**
     * One buffer.
     *
     * @param queue the receive queue that it belongs in, or 0 if it is for sending
     */
    record Buffer(int index, MemorySegment memory, int localKey, long queue) {}

    Buffers(Adapter adapter, int bufferBytes, Arena arena) {
        this.adapter = adapter;
        this.bufferBytes = bufferBytes;
        this.arena = arena;
    }

    synchronized List<Buffer> add(int count, long queue) {
        MemorySegment block = arena.allocate((long) count * bufferBytes, PAGE_BYTES);
        Adapter.MemoryRegion region = adapter.register(block, 0);
        registrations.add(region::close);
        int first = all.length;
        Buffer[] more = Arrays.copyOf(all, first + count);
        for (int i = 0; i < count; i++) {
            more[first + i] =
                    new Buffer(first + i, block.asSlice((long) i * bufferBytes, bufferBytes), region.localKey, queue);
        }
        all = more;
        return Arrays.asList(more).subList(first, more.length);
    }

    Buffer get(int index) {
        return all[index];
    }

    @Override
    public synchronized void close() {
        registrations.close();
    }
}
