package dev.gatun.transport.verbs;

import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_SEND_SIGNALED;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.gatun.transport.verbs.bindings.ibv_send_wr;
import dev.gatun.transport.verbs.bindings.ibv_sge;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Send requests for one queue pair, built in place and posted in one call. Setters act on the one added last. */
final class SendChain {
    static final int CAPACITY = 16;

    private static final long ENTRY = ibv_send_wr.sizeof();
    private static final long STRIDE = ENTRY + ibv_sge.sizeof();
    private static final long FLAGS = ibv_send_wr.send_flags$offset();
    private static final long UNION = ibv_send_wr.wr$offset();

    private final Verbs.Context context;
    private final MemorySegment requests;
    private final long badOut;
    private int count;
    private long last;

    SendChain(Verbs.Context context, Arena arena) {
        this.context = context;
        requests = arena.allocate(CAPACITY * STRIDE, Long.BYTES);
        badOut = arena.allocate(ADDRESS).address();
        for (long at = 0; at < requests.byteSize(); at += STRIDE) {
            requests.set(JAVA_LONG, at + ibv_send_wr.sg_list$offset(), requests.address() + at + ENTRY);
        }
    }

    int size() {
        return count;
    }

    void add(long id, int opcode, int flags, long address, int length, int localKey) {
        long at = count++ * STRIDE;
        last = at;
        requests.set(JAVA_LONG, at + ibv_send_wr.wr_id$offset(), id);
        requests.set(JAVA_LONG, at + ibv_send_wr.next$offset(), requests.address() + at + STRIDE);
        // To some devices an entry of length 0 means 2 GiB.
        requests.set(JAVA_INT, at + ibv_send_wr.num_sge$offset(), length == 0 ? 0 : 1);
        requests.set(JAVA_INT, at + ibv_send_wr.opcode$offset(), opcode);
        requests.set(JAVA_INT, at + FLAGS, flags);
        requests.set(JAVA_LONG, at + ENTRY + ibv_sge.addr$offset(), address);
        requests.set(JAVA_INT, at + ENTRY + ibv_sge.length$offset(), length);
        requests.set(JAVA_INT, at + ENTRY + ibv_sge.lkey$offset(), localKey);
    }

    void setRemote(long address, int key) {
        requests.set(JAVA_LONG, last + UNION + ibv_send_wr.wr.rdma.remote_addr$offset(), address);
        requests.set(JAVA_INT, last + UNION + ibv_send_wr.wr.rdma.rkey$offset(), key);
    }

    void setAtomic(long address, int key, long addOrCompare, long swap) {
        requests.set(JAVA_LONG, last + UNION + ibv_send_wr.wr.atomic.remote_addr$offset(), address);
        requests.set(JAVA_LONG, last + UNION + ibv_send_wr.wr.atomic.compare_add$offset(), addOrCompare);
        requests.set(JAVA_LONG, last + UNION + ibv_send_wr.wr.atomic.swap$offset(), swap);
        requests.set(JAVA_INT, last + UNION + ibv_send_wr.wr.atomic.rkey$offset(), key);
    }

    void setDatagram(long addressHandle, int queuePair, int key) {
        requests.set(JAVA_LONG, last + UNION + ibv_send_wr.wr.ud.ah$offset(), addressHandle);
        requests.set(JAVA_INT, last + UNION + ibv_send_wr.wr.ud.remote_qpn$offset(), queuePair);
        requests.set(JAVA_INT, last + UNION + ibv_send_wr.wr.ud.remote_qkey$offset(), key);
    }

    void signal() {
        requests.set(JAVA_INT, last + FLAGS, requests.get(JAVA_INT, last + FLAGS) | IBV_SEND_SIGNALED());
    }

    /** Posts and empties a chain that is not empty. {@return 0 or an error number} */
    int post(long queuePair) {
        requests.set(JAVA_LONG, last + ibv_send_wr.next$offset(), 0);
        count = 0;
        return context.postSend(queuePair, requests.address(), badOut);
    }
}
