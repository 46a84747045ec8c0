package dev.gatun.transport.verbs;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.gatun.transport.verbs.Buffers.Buffer;
import dev.gatun.transport.verbs.bindings.ibv_recv_wr;
import dev.gatun.transport.verbs.bindings.ibv_sge;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** Posts receive buffers, many in a call. A receive's id is the complement of its buffer's index, so it is negative. */
final class ReceiveChain {
    private static final int CAPACITY = CompletionQueue.BATCH;
    private static final long ENTRY = ibv_recv_wr.sizeof();
    private static final long STRIDE = ENTRY + ibv_sge.sizeof();

    private final Adapter adapter;
    private final boolean shared;
    private final MemorySegment requests;
    private final long badOut;
    private long queue;
    private int count;

    /** Makes a chain for buffers whose queues are shared receive queues, or else queue pairs. */
    ReceiveChain(Adapter adapter, boolean shared, Arena arena) {
        this.adapter = adapter;
        this.shared = shared;
        requests = arena.allocate(CAPACITY * STRIDE, Long.BYTES);
        badOut = arena.allocate(ADDRESS).address();
        for (long at = 0; at < requests.byteSize(); at += STRIDE) {
            requests.set(JAVA_LONG, at + ibv_recv_wr.sg_list$offset(), requests.address() + at + ENTRY);
            requests.set(JAVA_INT, at + ibv_recv_wr.num_sge$offset(), 1);
        }
    }

    void add(Buffer buffer) {
        if (count == CAPACITY || buffer.queue() != queue) {
            post();
            queue = buffer.queue();
        }
        long at = count++ * STRIDE;
        requests.set(JAVA_LONG, at + ibv_recv_wr.wr_id$offset(), ~buffer.index());
        requests.set(JAVA_LONG, at + ibv_recv_wr.next$offset(), requests.address() + at + STRIDE);
        requests.set(
                JAVA_LONG, at + ENTRY + ibv_sge.addr$offset(), buffer.memory().address());
        requests.set(JAVA_INT, at + ENTRY + ibv_sge.length$offset(), (int)
                buffer.memory().byteSize());
        requests.set(JAVA_INT, at + ENTRY + ibv_sge.lkey$offset(), buffer.localKey());
    }

    void post(List<Buffer> buffers) {
        buffers.forEach(this::add);
        post();
    }

    void post() {
        if (count == 0) {
            return;
        }
        requests.set(JAVA_LONG, (count - 1) * STRIDE + ibv_recv_wr.next$offset(), 0);
        count = 0;
        int result = shared
                ? adapter.context.postSharedReceive(queue, requests.address(), badOut)
                : adapter.context.postReceive(queue, requests.address(), badOut);
        if (result != 0) {
            throw adapter.failed(shared ? "ibv_post_srq_recv" : "ibv_post_recv", result);
        }
    }
}
