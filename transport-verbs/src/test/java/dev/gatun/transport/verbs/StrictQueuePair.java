package dev.gatun.transport.verbs;

import static dev.gatun.transport.verbs.bindings.verbs_h.EINVAL;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_ACCESS_REMOTE_ATOMIC;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_ACCESS_REMOTE_READ;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_ACCESS_REMOTE_WRITE;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_EVENT_QP_ACCESS_ERR;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QPS_ERR;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QPS_INIT;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QPS_RESET;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QPS_RTR;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QPS_RTS;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QPT_RC;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QP_ACCESS_FLAGS;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QP_AV;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QP_DEST_QPN;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QP_MAX_DEST_RD_ATOMIC;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QP_MAX_QP_RD_ATOMIC;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QP_MIN_RNR_TIMER;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QP_PATH_MTU;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QP_PKEY_INDEX;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QP_PORT;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QP_QKEY;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QP_RETRY_CNT;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QP_RNR_RETRY;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QP_RQ_PSN;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QP_SQ_PSN;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QP_STATE;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QP_TIMEOUT;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_SEND_INLINE;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_SEND_SIGNALED;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WC_REM_ACCESS_ERR;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WC_RETRY_EXC_ERR;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WC_SUCCESS;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WC_WR_FLUSH_ERR;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WR_ATOMIC_FETCH_AND_ADD;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WR_RDMA_READ;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WR_RDMA_WRITE;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WR_SEND;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.gatun.transport.spi.Transfer;
import dev.gatun.transport.verbs.StrictContext.Destination;
import dev.gatun.transport.verbs.StrictContext.Receives;
import dev.gatun.transport.verbs.StrictContext.Scatter;
import dev.gatun.transport.verbs.bindings.ibv_qp_attr;
import dev.gatun.transport.verbs.bindings.ibv_qp_cap;
import dev.gatun.transport.verbs.bindings.ibv_qp_init_attr;
import dev.gatun.transport.verbs.bindings.ibv_send_wr;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.stream.Stream;

/** A queue pair of the {@link StrictFabric}, guarded by its lock. */
final class StrictQueuePair {
    private static final int WAITING = -1;
    private static final int ROUTE_HEADER_BYTES = 40;

    final StrictContext context;
    final int number;
    final StrictCompletions sent;
    final StrictCompletions received;
    final Receives receives;
    int state = IBV_QPS_RESET();
    long freed;

    private final StrictFabric fabric;
    private final boolean reliable;
    private final int depth;
    private final int inlineBytes;
    private final ArrayDeque<Request> pending = new ArrayDeque<>();
    private long posted;
    private int access;
    private int datagramKey;
    private int peerNumber;
    private int mtu;
    private int expectedSequence;
    private int firstSequence;
    private int readsServed;
    private int readsIssued;
    private boolean verified;
    private Destination destination;

    /** A copy of an {@code ibv_send_wr}, and of its data if that is inline. */
    private record Request(MemorySegment fields, Scatter local, MemorySegment data, long slot, long postedNanos) {}

    StrictQueuePair(StrictContext context, MemorySegment attributes) {
        this.context = context;
        fabric = context.fabric;
        MemorySegment capacity = ibv_qp_init_attr.cap(attributes);
        depth = ibv_qp_cap.max_send_wr(capacity);
        inlineBytes = ibv_qp_cap.max_inline_data(capacity);
        int receiveDepth = ibv_qp_cap.max_recv_wr(capacity);
        fabric.require(Math.max(depth, receiveDepth) <= context.model.queueDepth, "too deep a work queue");
        if (inlineBytes > context.model.inlineBytes || depth > context.model.reachableDepth) {
            throw context.refusal("ibv_create_qp", EINVAL());
        }
        number = fabric.newHandle();
        reliable = ibv_qp_init_attr.qp_type(attributes) == IBV_QPT_RC();
        sent = context.completionQueues.get(ibv_qp_init_attr.send_cq(attributes).address());
        received = context.completionQueues.get(
                ibv_qp_init_attr.recv_cq(attributes).address());
        receives = context.sharedQueues.getOrDefault(
                ibv_qp_init_attr.srq(attributes).address(), new Receives(receiveDepth, new ArrayDeque<>()));
    }

    boolean uses(int key) {
        return Stream.concat(pending.stream().map(Request::local), receives.posted().stream())
                .anyMatch(scatter -> scatter.key() == key);
    }

    void modify(MemorySegment attributes, int mask) {
        int next = ibv_qp_attr.qp_state(attributes);
        fabric.require(next == IBV_QPS_ERR() || next == state + 1, "a state skipped");
        fabric.require(mask == (IBV_QP_STATE() | maskFor(next)), "the wrong attributes for state " + next);
        state = next;
        if (next == IBV_QPS_ERR()) {
            fail();
        } else if (next == IBV_QPS_INIT()) {
            access = ibv_qp_attr.qp_access_flags(attributes);
            datagramKey = ibv_qp_attr.qkey(attributes);
        } else if (next == IBV_QPS_RTR() && reliable) {
            destination = context.destination(ibv_qp_attr.ah_attr(attributes));
            peerNumber = ibv_qp_attr.dest_qp_num(attributes);
            mtu = ibv_qp_attr.path_mtu(attributes);
            expectedSequence = ibv_qp_attr.rq_psn(attributes);
            readsServed = Byte.toUnsignedInt(ibv_qp_attr.max_dest_rd_atomic(attributes));
            fabric.connections++;
        } else {
            firstSequence = ibv_qp_attr.sq_psn(attributes);
            readsIssued = Byte.toUnsignedInt(ibv_qp_attr.max_rd_atomic(attributes));
        }
        fabric.require(Math.max(readsServed, readsIssued) <= context.model.readDepth, "too deep a read queue");
        fabric.require(mtu <= context.model.mtu && firstSequence >>> 24 == 0, "an MTU or sequence number too large");
    }

    private int maskFor(int next) {
        if (next == IBV_QPS_INIT()) {
            return IBV_QP_PKEY_INDEX() | IBV_QP_PORT() | (reliable ? IBV_QP_ACCESS_FLAGS() : IBV_QP_QKEY());
        } else if (next == IBV_QPS_RTR() && reliable) {
            return IBV_QP_MIN_RNR_TIMER()
                    | IBV_QP_MAX_DEST_RD_ATOMIC()
                    | IBV_QP_RQ_PSN()
                    | IBV_QP_DEST_QPN()
                    | IBV_QP_PATH_MTU()
                    | IBV_QP_AV();
        } else if (next == IBV_QPS_RTS()) {
            int retries = IBV_QP_TIMEOUT() | IBV_QP_RNR_RETRY() | IBV_QP_RETRY_CNT();
            return IBV_QP_SQ_PSN() | (reliable ? retries | IBV_QP_MAX_QP_RD_ATOMIC() : 0);
        }
        return 0;
    }

    void post(long first) {
        fabric.require(state == IBV_QPS_RTS() || state == IBV_QPS_ERR(), "a send before RTS");
        fabric.doorbells += reliable ? 1 : 0;
        for (long next = first; next != 0; ) {
            MemorySegment fields = copyOf(StrictContext.at(next, ibv_send_wr.sizeof()));
            fabric.require(posted - freed < depth, "a send queue overran; are its requests signalled?");
            pending.add(read(fields));
            next = ibv_send_wr.next(fields).address();
        }
        if (state == IBV_QPS_ERR()) {
            fail();
        }
        fabric.posted(!reliable);
    }

    private static MemorySegment copyOf(MemorySegment bytes) {
        return MemorySegment.ofArray(new long[(int) bytes.byteSize() / Long.BYTES + 1])
                .copyFrom(bytes)
                .asSlice(0, bytes.byteSize());
    }

    private Request read(MemorySegment fields) {
        long id = ibv_send_wr.wr_id(fields);
        int opcode = ibv_send_wr.opcode(fields);
        boolean empty = ibv_send_wr.num_sge(fields) == 0;
        Scatter local = empty ? new Scatter(id, 0, 0, 0) : StrictContext.scatter(id, ibv_send_wr.sg_list(fields));
        fabric.require(empty || local.length() > 0, "a scatter entry of length 0");
        fabric.require(
                Integer.compareUnsigned(local.length(), context.model.maxMessageBytes) <= 0, "too long a message");
        MemorySegment data = StrictContext.at(local.address(), local.length());
        boolean inline = (ibv_send_wr.send_flags(fields) & IBV_SEND_INLINE()) != 0;
        if (inline) {
            fabric.require(local.length() <= inlineBytes, "too much inline data");
            fabric.require(opcode == IBV_WR_SEND() || opcode == IBV_WR_RDMA_WRITE(), "an inline read");
            data = copyOf(data);
        } else {
            fabric.require(
                    empty || context.allows(local.key(), false, local.address(), local.length(), 0),
                    "unregistered local memory");
        }
        if (reliable) {
            fabric.requests++;
            fabric.inlined += inline ? 1 : 0;
            fabric.signalled += isSignalled(fields) ? 1 : 0;
        }
        return new Request(fields, local, data, posted++, System.nanoTime());
    }

    private static boolean isSignalled(MemorySegment fields) {
        return (ibv_send_wr.send_flags(fields) & IBV_SEND_SIGNALED()) != 0;
    }

    /** {@return whether requests are left} */
    boolean advance(int steps) {
        for (int step = 0; step < steps && !pending.isEmpty(); step++) {
            int status = reliable ? execute(pending.element()) : sendDatagram(pending.element());
            if (status == WAITING) {
                break;
            }
            // A queue pair that is connected to itself has flushed the request by now, if it refused it.
            if (!pending.isEmpty()) {
                complete(pending.remove(), status);
            }
            if (status != IBV_WC_SUCCESS()) {
                fail();
            }
        }
        return !pending.isEmpty();
    }

    private void complete(Request request, int status) {
        if (status != IBV_WC_SUCCESS() || isSignalled(request.fields)) {
            sent.add(new StrictCompletions.Entry(request.local.id(), status, this, -1, request.slot + 1));
        }
    }

    private void fail() {
        state = IBV_QPS_ERR();
        while (!pending.isEmpty()) {
            complete(pending.remove(), IBV_WC_WR_FLUSH_ERR());
        }
        while (!context.sharedQueues.containsValue(receives)
                && !receives.posted().isEmpty()) {
            received.add(
                    new StrictCompletions.Entry(receives.posted().remove().id(), IBV_WC_WR_FLUSH_ERR(), this, 0, 0));
        }
    }

    private int sendDatagram(Request request) {
        MemorySegment target = ibv_send_wr.wr(request.fields);
        StrictQueuePair peer = fabric.queuePairs.get(ibv_send_wr.wr.ud.remote_qpn(target));
        Destination way = context.destinations.get(ibv_send_wr.wr.ud.ah(target).address());
        if (peer != null
                && peer.datagramKey == ibv_send_wr.wr.ud.remote_qkey(target)
                && peer.context.isReachedBy(way, context)
                && (peer == this || (!fabric.cut && fabric.random.nextDouble() >= fabric.datagramLoss))) {
            int copies = fabric.random.nextInt(4) == 0 ? 2 : 1;
            for (int i = 0; i < copies && !peer.receives.posted().isEmpty(); i++) {
                peer.receive(request.data, ROUTE_HEADER_BYTES);
            }
        }
        return IBV_WC_SUCCESS();
    }

    private void receive(MemorySegment data, int offset) {
        Scatter into = receives.posted().remove();
        int length = offset + (int) data.byteSize();
        fabric.require(length <= into.length(), "too short a receive buffer");
        StrictContext.at(into.address() + offset, data.byteSize()).copyFrom(data);
        received.add(new StrictCompletions.Entry(into.id(), IBV_WC_SUCCESS(), this, length, 0));
    }

    private int execute(Request request) {
        StrictQueuePair peer = fabric.queuePairs.get(peerNumber);
        if (peer == null || peer.state == IBV_QPS_ERR() || fabric.cut) {
            return System.nanoTime() - request.postedNanos < fabric.retryTime.toNanos()
                    ? WAITING
                    : IBV_WC_RETRY_EXC_ERR();
        }
        if (!verified) {
            fabric.require(peer.state >= IBV_QPS_RTR(), "a send before the peer was ready");
            fabric.require(
                    peer.peerNumber == number && peer.context.isReachedBy(destination, context), "a wrong address");
            fabric.require(peer.expectedSequence == firstSequence && peer.mtu == mtu, "ends that disagree");
            fabric.require(readsIssued > 0 && readsIssued <= peer.readsServed, "more reads than the peer serves");
            verified = true;
        }
        if (ibv_send_wr.opcode(request.fields) != IBV_WR_SEND()) {
            return access(request, peer);
        }
        if (peer.receives.posted().isEmpty()) {
            fabric.require(fabric.toleratesNotReady, "a send found no receive");
            fabric.notReady++;
            return WAITING;
        }
        peer.receive(request.data, 0);
        return IBV_WC_SUCCESS();
    }

    private int access(Request request, StrictQueuePair peer) {
        int opcode = ibv_send_wr.opcode(request.fields);
        MemorySegment target = ibv_send_wr.wr(request.fields);
        int needed = opcode == IBV_WR_RDMA_WRITE()
                ? IBV_ACCESS_REMOTE_WRITE()
                : opcode == IBV_WR_RDMA_READ() ? IBV_ACCESS_REMOTE_READ() : IBV_ACCESS_REMOTE_ATOMIC();
        boolean atomic = needed == IBV_ACCESS_REMOTE_ATOMIC();
        long address = ibv_send_wr.wr.rdma.remote_addr(target);
        int key = atomic ? ibv_send_wr.wr.atomic.rkey(target) : ibv_send_wr.wr.rdma.rkey(target);
        long bytes = request.data.byteSize();
        fabric.require((peer.access & needed) != 0, "an access that the peer's queue pair does not allow");
        if (bytes > 0 && !peer.context.allows(key, true, address, bytes, needed)) {
            peer.fail();
            peer.context.raise(IBV_EVENT_QP_ACCESS_ERR(), peer.number);
            return IBV_WC_REM_ACCESS_ERR();
        }
        MemorySegment remote = StrictContext.at(address, bytes);
        if (atomic) {
            fabric.require(context.model.atomics && bytes == Long.BYTES, "an invalid atomic");
            long operand = ibv_send_wr.wr.atomic.compare_add(target);
            long found = opcode == IBV_WR_ATOMIC_FETCH_AND_ADD()
                    ? Transfer.Kind.FETCH_ADD.applyTo(remote, 0, operand, 0)
                    : Transfer.Kind.COMPARE_SWAP.applyTo(remote, 0, ibv_send_wr.wr.atomic.swap(target), operand);
            request.data.set(JAVA_LONG, 0, found);
        } else if (opcode == IBV_WR_RDMA_READ()) {
            request.data.copyFrom(remote);
        } else {
            remote.copyFrom(request.data);
        }
        return IBV_WC_SUCCESS();
    }
}
