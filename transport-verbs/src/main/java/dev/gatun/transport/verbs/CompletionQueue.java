package dev.gatun.transport.verbs;

import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WC_SUCCESS;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WC_WR_FLUSH_ERR;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.verbs.bindings.ibv_wc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A completion queue, its channel, and the batch that was polled last. One thread uses it at a time. */
final class CompletionQueue {
    static final int BATCH = 16;

    private static final long ENTRY_BYTES = ibv_wc.sizeof();

    final long handle;

    private final Adapter adapter;
    private final Verbs.Context context;
    private final long channel;
    private final MemorySegment batch;
    private final MemorySegment scratch;
    private boolean armed;

    CompletionQueue(Adapter adapter, int entries, Arena arena, Teardown teardown) {
        this.adapter = adapter;
        context = adapter.context;
        batch = ibv_wc.allocateArray(BATCH, arena);
        scratch = arena.allocate(Verbs.Context.SCRATCH_BYTES, Long.BYTES);
        long events = adapter.lock(0, adapter.context::createChannel);
        teardown.add(() -> adapter.context.destroyChannel(events));
        long queue = adapter.lock(entries * ENTRY_BYTES, () -> adapter.context.createCq(entries, events));
        teardown.add(() -> adapter.context.destroyCq(queue));
        channel = events;
        handle = queue;
    }

    /** {@return the size of the new batch} */
    int poll() {
        int count = context.pollCq(handle, BATCH, batch.address());
        if (count < 0) {
            throw new GatunException(adapter.port + ": ibv_poll_cq failed with " + count + "; see dmesg");
        }
        return count;
    }

    long id(int index) {
        return batch.get(JAVA_LONG, index * ENTRY_BYTES + ibv_wc.wr_id$offset());
    }

    boolean succeeded(int index) {
        return field(index, ibv_wc.status$offset()) == IBV_WC_SUCCESS();
    }

    boolean wasFlushed(int index) {
        return field(index, ibv_wc.status$offset()) == IBV_WC_WR_FLUSH_ERR();
    }

    int queuePair(int index) {
        return field(index, ibv_wc.qp_num$offset());
    }

    /** {@return the length of a successful receive} */
    int length(int index) {
        return field(index, ibv_wc.byte_len$offset());
    }

    String describeFailure(int index, String request) {
        return adapter.describeCompletion(
                request, field(index, ibv_wc.status$offset()), field(index, ibv_wc.vendor_err$offset()));
    }

    private int field(int index, long offset) {
        return batch.get(JAVA_INT, index * ENTRY_BYTES + offset);
    }

    /**
     * Waits for a completion or, if {@code orDevice}, an event of the device. Only completions that come after arming
     * raise an event, so a call that arms returns at once, for the caller to poll again.
     */
    void sleep(long nanos, boolean orDevice) {
        if (armed) {
            armed = !context.awaitEvent(channel, orDevice, nanos, scratch);
            return;
        }
        int result = context.requestNotification(handle);
        if (result != 0) {
            throw adapter.failed("ibv_req_notify_cq", result);
        }
        armed = true;
    }
}
