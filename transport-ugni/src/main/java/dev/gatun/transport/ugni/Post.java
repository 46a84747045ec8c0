package dev.gatun.transport.ugni;

import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_CQMODE_GLOBAL_EVENT;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_CQMODE_REMOTE_EVENT;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_DLVMODE_PERFORMANCE;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_FMA_ATOMIC2_FSWAP;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_FMA_ATOMIC_CSWAP;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_FMA_ATOMIC_FADD;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_FMA_ATOMIC_FAX;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_POST_AMO;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_POST_FMA_GET;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_POST_FMA_PUT;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_POST_RDMA_GET;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_POST_RDMA_PUT;

import dev.gatun.transport.spi.Registration;
import dev.gatun.transport.spi.Transfer;
import dev.gatun.transport.ugni.bindings.gni_post_descriptor_t;
import java.lang.foreign.MemorySegment;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One post descriptor, which keeps its address for good, and the transfer or greeting that it is carrying. */
final class Post {
    /** Registered room for an atomic's result or a greeting's bytes. */
    static final int SCRATCH_BYTES = 64;

    final MemorySegment descriptor;
    final MemorySegment scratch;

    @Nullable
    Peer peer;

    /** Null for a greeting. */
    @Nullable
    Transfer transfer;

    int attempts;

    private final Registration scratchRegistration;

    Post(MemorySegment descriptor, MemorySegment scratch, Registration scratchRegistration) {
        this.descriptor = descriptor;
        this.scratch = scratch;
        this.scratchRegistration = scratchRegistration;
    }

    Peer peer() {
        return Objects.requireNonNull(peer);
    }

    void carryMove(Peer target, Transfer move, boolean byFma, MemorySegment localQueue) {
        boolean put = move.kind() == Transfer.Kind.PUT;
        int fmaType = put ? GNI_POST_FMA_PUT() : GNI_POST_FMA_GET();
        int bteType = put ? GNI_POST_RDMA_PUT() : GNI_POST_RDMA_GET();
        start(target, move, byFma ? fmaType : bteType, move.length());
        setLocal(move.localSegment().address() + move.localOffset(), move.localRegistration());
        setRemote(move.remoteAddress(), move.remoteKey0(), move.remoteKey1());
        gni_post_descriptor_t.src_cq_hndl(descriptor, localQueue);
    }

    void carryAtomic(Peer target, Transfer atomic, Model model) {
        start(target, atomic, GNI_POST_AMO(), Long.BYTES);
        setLocal(scratch.address(), scratchRegistration);
        setRemote(atomic.remoteAddress(), atomic.remoteKey0(), atomic.remoteKey1());
        if (atomic.kind() == Transfer.Kind.FETCH_ADD) {
            setCommand(GNI_FMA_ATOMIC_FADD(), atomic.operand(), 0);
        } else if (atomic.kind() == Transfer.Kind.COMPARE_SWAP) {
            setCommand(GNI_FMA_ATOMIC_CSWAP(), atomic.expected(), atomic.operand());
        } else if (model == Model.ARIES) {
            setCommand(GNI_FMA_ATOMIC2_FSWAP(), atomic.operand(), 0);
        } else {
            // Gemini has no swap, but (old AND 0) XOR value is one.
            setCommand(GNI_FMA_ATOMIC_FAX(), 0, atomic.operand());
        }
    }

    void carryGreeting(Peer target, MemorySegment greeting, long remoteAddress) {
        start(target, null, GNI_POST_FMA_PUT(), greeting.byteSize());
        scratch.copyFrom(greeting);
        setLocal(scratch.address(), scratchRegistration);
        setRemote(remoteAddress, target.card.key0(), target.card.key1());
        gni_post_descriptor_t.cq_mode(descriptor, (short) (GNI_CQMODE_GLOBAL_EVENT() | GNI_CQMODE_REMOTE_EVENT()));
    }

    private void start(Peer target, @Nullable Transfer carried, int type, long length) {
        peer = target;
        transfer = carried;
        attempts = 0;
        descriptor.fill((byte) 0);
        gni_post_descriptor_t.type(descriptor, type);
        gni_post_descriptor_t.length(descriptor, length);
        gni_post_descriptor_t.cq_mode(descriptor, (short) GNI_CQMODE_GLOBAL_EVENT());
        gni_post_descriptor_t.dlvr_mode(descriptor, (short) GNI_DLVMODE_PERFORMANCE());
    }

    private void setLocal(long address, Registration registration) {
        gni_post_descriptor_t.local_addr(descriptor, address);
        Domain.setHandle(
                descriptor, gni_post_descriptor_t.local_mem_hndl$offset(), registration.key0(), registration.key1());
    }

    private void setRemote(long address, long key0, long key1) {
        gni_post_descriptor_t.remote_addr(descriptor, address);
        Domain.setHandle(descriptor, gni_post_descriptor_t.remote_mem_hndl$offset(), key0, key1);
    }

    private void setCommand(int command, long first, long second) {
        gni_post_descriptor_t.amo_cmd(descriptor, command);
        gni_post_descriptor_t.first_operand(descriptor, first);
        gni_post_descriptor_t.second_operand(descriptor, second);
    }

    boolean isAtomic() {
        return gni_post_descriptor_t.type(descriptor) == GNI_POST_AMO();
    }

    boolean usesBte() {
        int type = gni_post_descriptor_t.type(descriptor);
        return type == GNI_POST_RDMA_PUT() || type == GNI_POST_RDMA_GET();
    }

    /** {@return what it is, for an error message} */
    String describe() {
        String what = transfer == null
                ? "greeting"
                : transfer.kind().name().toLowerCase(Locale.ROOT).replace('_', '-');
        return "a " + what + " of " + gni_post_descriptor_t.length(descriptor) + " bytes with rank " + peer().jobRank;
    }
}
