package dev.gatun.transport.verbs;

import static dev.gatun.transport.verbs.NativeVerbs.callForPointer;
import static dev.gatun.transport.verbs.NativeVerbs.unexpected;
import static dev.gatun.transport.verbs.bindings.verbs_h.F_SETFL;
import static dev.gatun.transport.verbs.bindings.verbs_h.O_NONBLOCK;
import static dev.gatun.transport.verbs.bindings.verbs_h.POLLIN;
import static java.lang.foreign.MemorySegment.ofAddress;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.gatun.transport.verbs.bindings.ibv_async_event;
import dev.gatun.transport.verbs.bindings.ibv_comp_channel;
import dev.gatun.transport.verbs.bindings.ibv_context;
import dev.gatun.transport.verbs.bindings.ibv_context_ops;
import dev.gatun.transport.verbs.bindings.ibv_gid_entry;
import dev.gatun.transport.verbs.bindings.ibv_mr;
import dev.gatun.transport.verbs.bindings.ibv_qp;
import dev.gatun.transport.verbs.bindings.libibverbs;
import dev.gatun.transport.verbs.bindings.pollfd;
import dev.gatun.transport.verbs.bindings.timespec;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Optional;

/** A device of the real library. Its data path has no symbols: the functions are pointers in the context. */
@SuppressWarnings("restricted")
final class NativeContext implements Verbs.Context {
    // Pointers are passed as longs, which spares each call the acquiring of a shared arena.
    private static final MethodHandle POST =
            Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG));
    private static final MethodHandle NOTIFY =
            Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_INT));

    // Only polling is critical: a post may be a system call that moves the data before it returns.
    private static final MethodHandle POLL = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_INT, JAVA_LONG), Linker.Option.critical(false));

    private static final long NANOS_PER_SECOND = 1_000_000_000;
    private static final long DESCRIPTORS = timespec.sizeof();
    private static final long EVENT_CQ = DESCRIPTORS + 2 * pollfd.sizeof();
    private static final long EVENT_CQ_CONTEXT = EVENT_CQ + Long.BYTES;

    private final MemorySegment context;
    private final boolean speaksInfiniBand;
    private final MemorySegment domain;
    private final MemorySegment postSend;
    private final MemorySegment postReceive;
    private final MemorySegment postSharedReceive;
    private final MemorySegment pollCq;
    private final MemorySegment requestNotification;

    NativeContext(MemorySegment context, boolean speaksInfiniBand) {
        this.context = context;
        this.speaksInfiniBand = speaksInfiniBand;
        MemorySegment operations = ibv_context.ops(context);
        postSend = ibv_context_ops.post_send(operations);
        postReceive = ibv_context_ops.post_recv(operations);
        postSharedReceive = ibv_context_ops.post_srq_recv(operations);
        pollCq = ibv_context_ops.poll_cq(operations);
        requestNotification = ibv_context_ops.req_notify_cq(operations);
        stopBlocking(ibv_context.async_fd(context));
        domain = callForPointer(
                "ibv_alloc_pd", libibverbs.ibv_alloc_pd$address(), libibverbs.ibv_alloc_pd$descriptor(), context);
    }

    private static void stopBlocking(int descriptor) {
        libibverbs.fcntl.makeInvoker(libibverbs.C_INT).apply(descriptor, F_SETFL(), O_NONBLOCK());
    }

    private void check(String call, int result) {
        if (result != 0) {
            // Some providers return the number negated.
            throw new CallFailed(call, Math.abs(result), describeError(Math.abs(result)));
        }
    }

    @Override
    public boolean speaksInfiniBand() {
        return speaksInfiniBand;
    }

    @Override
    public void queryDevice(MemorySegment attributes) {
        check("ibv_query_device", libibverbs.ibv_query_device(context, attributes));
    }

    @Override
    public void queryPort(int port, MemorySegment attributes) {
        check("ibv_query_port", libibverbs.ibv_query_port(context, (byte) port, attributes));
    }

    @Override
    public boolean queryGid(int port, int index, MemorySegment entry) {
        // An entry of another network namespace answers with other errors than a hole does, and is as useless.
        return libibverbs._ibv_query_gid_ex(context, port, index, entry, 0, ibv_gid_entry.sizeof()) == 0;
    }

    @Override
    public Verbs.Mr registerMemory(long address, long bytes, int access) {
        MemorySegment mr = callForPointer(
                "ibv_reg_mr",
                libibverbs.ibv_reg_mr$address(),
                libibverbs.ibv_reg_mr$descriptor(),
                domain,
                ofAddress(address),
                bytes,
                access);
        return new Verbs.Mr(mr.address(), ibv_mr.lkey(mr), ibv_mr.rkey(mr));
    }

    @Override
    public void deregisterMemory(long mr) {
        check("ibv_dereg_mr", libibverbs.ibv_dereg_mr(ofAddress(mr)));
    }

    @Override
    public long createChannel() {
        MemorySegment channel = callForPointer(
                "ibv_create_comp_channel",
                libibverbs.ibv_create_comp_channel$address(),
                libibverbs.ibv_create_comp_channel$descriptor(),
                context);
        stopBlocking(ibv_comp_channel.fd(channel));
        return channel.address();
    }

    @Override
    public void destroyChannel(long channel) {
        check("ibv_destroy_comp_channel", libibverbs.ibv_destroy_comp_channel(ofAddress(channel)));
    }

    @Override
    public long createCq(int entries, long channel) {
        return callForPointer(
                        "ibv_create_cq",
                        libibverbs.ibv_create_cq$address(),
                        libibverbs.ibv_create_cq$descriptor(),
                        context,
                        entries,
                        MemorySegment.NULL,
                        ofAddress(channel),
                        0)
                .address();
    }

    @Override
    public void destroyCq(long cq) {
        check("ibv_destroy_cq", libibverbs.ibv_destroy_cq(ofAddress(cq)));
    }

    @Override
    public long createSrq(MemorySegment attributes) {
        return callForPointer(
                        "ibv_create_srq",
                        libibverbs.ibv_create_srq$address(),
                        libibverbs.ibv_create_srq$descriptor(),
                        domain,
                        attributes)
                .address();
    }

    @Override
    public void destroySrq(long srq) {
        check("ibv_destroy_srq", libibverbs.ibv_destroy_srq(ofAddress(srq)));
    }

    @Override
    public Verbs.Qp createQp(MemorySegment attributes) {
        MemorySegment qp = callForPointer(
                "ibv_create_qp",
                libibverbs.ibv_create_qp$address(),
                libibverbs.ibv_create_qp$descriptor(),
                domain,
                attributes);
        return new Verbs.Qp(qp.address(), ibv_qp.qp_num(qp));
    }

    @Override
    public void modifyQp(long qp, MemorySegment attributes, int mask) {
        check("ibv_modify_qp", libibverbs.ibv_modify_qp(ofAddress(qp), attributes, mask));
    }

    @Override
    public void destroyQp(long qp) {
        check("ibv_destroy_qp", libibverbs.ibv_destroy_qp(ofAddress(qp)));
    }

    @Override
    public long createAh(MemorySegment attributes) {
        return callForPointer(
                        "ibv_create_ah",
                        libibverbs.ibv_create_ah$address(),
                        libibverbs.ibv_create_ah$descriptor(),
                        domain,
                        attributes)
                .address();
    }

    @Override
    public void destroyAh(long ah) {
        check("ibv_destroy_ah", libibverbs.ibv_destroy_ah(ofAddress(ah)));
    }

    @Override
    public int postSend(long qp, long first, long badOut) {
        return post(postSend, qp, first, badOut);
    }

    @Override
    public int postReceive(long qp, long first, long badOut) {
        return post(postReceive, qp, first, badOut);
    }

    @Override
    public int postSharedReceive(long srq, long first, long badOut) {
        return post(postSharedReceive, srq, first, badOut);
    }

    private static int post(MemorySegment function, long queue, long first, long badOut) {
        try {
            return (int) POST.invokeExact(function, queue, first, badOut);
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    @Override
    public int pollCq(long cq, int entries, long completions) {
        try {
            return (int) POLL.invokeExact(pollCq, cq, entries, completions);
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    @Override
    public int requestNotification(long cq) {
        try {
            return (int) NOTIFY.invokeExact(requestNotification, cq, 0);
        } catch (Throwable e) {
            throw unexpected(e);
        }
    }

    @Override
    public boolean awaitEvent(long channel, boolean orDevice, long nanos, MemorySegment scratch) {
        MemorySegment completions = scratch.asSlice(DESCRIPTORS);
        MemorySegment device = completions.asSlice(pollfd.sizeof());
        timespec.tv_sec(scratch, nanos / NANOS_PER_SECOND);
        timespec.tv_nsec(scratch, nanos % NANOS_PER_SECOND);
        pollfd.fd(completions, ibv_comp_channel.fd(ofAddress(channel).reinterpret(ibv_comp_channel.sizeof())));
        pollfd.events(completions, (short) POLLIN());
        pollfd.fd(device, ibv_context.async_fd(context));
        pollfd.events(device, (short) POLLIN());
        if (libibverbs.ppoll(completions, orDevice ? 2 : 1, scratch, MemorySegment.NULL) <= 0
                || libibverbs.ibv_get_cq_event(
                                ofAddress(channel), scratch.asSlice(EVENT_CQ), scratch.asSlice(EVENT_CQ_CONTEXT))
                        != 0) {
            return false;
        }
        libibverbs.ibv_ack_cq_events(scratch.get(ADDRESS, EVENT_CQ), 1);
        return true;
    }

    @Override
    public Optional<Verbs.Event> nextEvent() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment event = ibv_async_event.allocate(arena);
            if (libibverbs.ibv_get_async_event(context, event) != 0) {
                return Optional.empty();
            }
            long element = ibv_async_event.element(event).get(JAVA_LONG, 0);
            libibverbs.ibv_ack_async_event(event);
            return Optional.of(new Verbs.Event(ibv_async_event.event_type(event), element));
        }
    }

    @Override
    public String describeError(int errno) {
        return NativeVerbs.describeError(errno);
    }

    @Override
    public String describeStatus(int status) {
        return libibverbs.ibv_wc_status_str(status).getString(0);
    }

    @Override
    public void close() {
        int result = libibverbs.ibv_dealloc_pd(domain);
        libibverbs.ibv_close_device(context);
        check("ibv_dealloc_pd", result);
    }
}
