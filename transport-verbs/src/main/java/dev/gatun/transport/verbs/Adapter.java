package dev.gatun.transport.verbs;

import static dev.gatun.transport.verbs.bindings.verbs_h.EAGAIN;
import static dev.gatun.transport.verbs.bindings.verbs_h.ENOMEM;
import static dev.gatun.transport.verbs.bindings.verbs_h.EPERM;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_ACCESS_LOCAL_WRITE;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_ACCESS_REMOTE_ATOMIC;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_ACCESS_REMOTE_READ;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_ACCESS_REMOTE_WRITE;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WC_REM_ACCESS_ERR;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WC_RETRY_EXC_ERR;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WC_WR_FLUSH_ERR;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Registration;
import java.lang.foreign.MemorySegment;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** An open port: registers memory, and turns the device's refusals into errors with a remedy. Thread-safe. */
final class Adapter implements AutoCloseable {
    private static final long KIB = 1024;

    /** What the queues and message buffers of one channel take with a few peers. */
    private static final long CHANNEL_BYTES = 2 * KIB * KIB;

    final Verbs.Context context;
    final Port port;
    final Settings settings;

    private final Verbs verbs;
    private final AtomicLong registeredBytes = new AtomicLong();

    /** Registered memory. */
    final class MemoryRegion implements Registration {
        final int localKey;

        private final Verbs.Mr mr;
        private final long bytes;

        private MemoryRegion(Verbs.Mr mr, long bytes) {
            this.mr = mr;
            this.bytes = bytes;
            localKey = mr.localKey();
            registeredBytes.addAndGet(bytes);
        }

        @Override
        public long key0() {
            return mr.remoteKey();
        }

        @Override
        public long key1() {
            return 0;
        }

        @Override
        public void close() {
            context.deregisterMemory(mr.handle());
            registeredBytes.addAndGet(-bytes);
        }
    }

    Adapter(Verbs verbs, Settings settings) {
        this.verbs = verbs;
        this.settings = settings;
        port = Ports.choose(verbs, settings);
        context = verbs.open(port.device());
    }

    /** {@return what peers may do to memory and through queue pairs} */
    int remoteAccess() {
        return IBV_ACCESS_REMOTE_READ()
                | IBV_ACCESS_REMOTE_WRITE()
                | (port.capabilities().atomics() ? IBV_ACCESS_REMOTE_ATOMIC() : 0);
    }

    MemoryRegion register(MemorySegment memory, int remoteAccess) {
        long bytes = memory.byteSize();
        if (bytes > port.capabilities().regionBytes()) {
            throw new GatunException("cannot register " + size(bytes) + ": " + port.device() + " takes at most "
                    + size(port.capabilities().regionBytes()) + " in one region; allocate smaller buffers");
        }
        int access = IBV_ACCESS_LOCAL_WRITE() | remoteAccess;
        return new MemoryRegion(lock(bytes, () -> context.registerMemory(memory.address(), bytes, access)), bytes);
    }

    /** Makes something that takes about {@code bytes} of locked memory. */
    <T> T lock(long bytes, Supplier<T> call) {
        try {
            return call.get();
        } catch (CallFailed e) {
            throw new GatunException(port + ": " + e.getMessage() + "; " + remedy(e.errno, bytes), e);
        }
    }

    private String remedy(int errno, long bytes) {
        OptionalLong limit = verbs.lockedMemoryLimit();
        if (limit.isEmpty() || (errno != ENOMEM() && errno != EPERM() && errno != EAGAIN())) {
            return "it was for " + size(bytes) + ", with " + size(registeredBytes.get())
                    + " registered; the driver gives its reason in dmesg";
        }
        return "this rank's locked-memory limit is " + size(limit.getAsLong()) + ", and it needs " + size(bytes)
                + " beside the " + size(registeredBytes.get()) + " it has registered. Raise the limit to at least "
                + size(registeredBytes.get() + bytes + CHANNEL_BYTES) + ", or better remove it: `ulimit -l unlimited`,"
                + " memlock in /etc/security/limits.conf, LimitMEMLOCK=infinity for slurmd or another service,"
                + " `docker run --ulimit memlock=-1`";
    }

    String describeLockedMemoryLimit() {
        OptionalLong limit = verbs.lockedMemoryLimit();
        return limit.isEmpty() ? "unlimited" : size(limit.getAsLong());
    }

    /** In the unit of {@code ulimit -l}. */
    private static String size(long bytes) {
        return Math.ceilDiv(bytes, KIB) + " KiB";
    }

    /** {@return the failure of a call of the data path} */
    GatunException failed(String call, int result) {
        int errno = Math.abs(result);
        return new CallFailed(port + ": " + call, errno, context.describeError(errno));
    }

    /** {@return a failed completion in words, with the likely remedy} */
    String describeCompletion(String request, int status, int vendorCode) {
        String remedy;
        if (status == IBV_WC_RETRY_EXC_ERR()) {
            remedy = "the peer or the link to it is down, or the fabric drops packets: check flow control and the"
                    + " switches' MTU, or raise " + VerbsSettings.ACK_TIMEOUT.variable();
        } else if (status == IBV_WC_REM_ACCESS_ERR()) {
            remedy = "the peer's region is closed or does not allow this access; keep a region open until its peers"
                    + " have flushed";
        } else if (status == IBV_WC_WR_FLUSH_ERR()) {
            remedy = "the connection had already failed; see the peer's error";
        } else {
            remedy = "see dmesg on both hosts";
        }
        return request + " on " + port + " completed with \"" + context.describeStatus(status) + "\" (status " + status
                + ", vendor code 0x" + Integer.toHexString(vendorCode) + "); " + remedy;
    }

    @Override
    public void close() {
        context.close();
    }
}
