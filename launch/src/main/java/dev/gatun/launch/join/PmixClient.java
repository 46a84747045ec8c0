package dev.gatun.launch.join;

import dev.gatun.launch.control.Deadline;
import dev.gatun.launch.pmix.bindings.Pmix;
import dev.gatun.launch.pmix.bindings.pmix_proc;
import dev.gatun.launch.pmix.bindings.pmix_value;
import dev.gatun.transport.GatunException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * PMIx through libpmix, as Open MPI's mpirun and Slurm's pmix plug-in serve it. A process joins once, so the three
 * small values that the library allocates for it are not freed: the call for that differs between versions.
 */
final class PmixClient implements ProcessManager {
    private static final String KEY = "gatun.hub";

    private final Arena arena = Arena.ofAuto();
    private final MemorySegment self = pmix_proc.allocate(arena);
    private final Duration timeout;
    private final int size;

    /** The library must have been {@linkplain PmixLibrary#load loaded}. */
    PmixClient(Duration timeout) {
        this.timeout = timeout;
        check("PMIx_Init", Pmix.PMIx_Init(self, MemorySegment.NULL, 0));
        this.size = jobNumber(Pmix.PMIX_JOB_SIZE());
    }

    @Override
    public int rank() {
        return pmix_proc.rank(self);
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public boolean isOneHost() {
        return jobNumber(Pmix.PMIX_LOCAL_SIZE()) == size;
    }

    @Override
    public void publish(String text) {
        MemorySegment value = pmix_value.allocate(arena);
        pmix_value.type(value, (short) Pmix.PMIX_STRING());
        pmix_value.data.string(pmix_value.data(value), arena.allocateFrom(text));
        check("PMIx_Put", Pmix.PMIx_Put((byte) Pmix.PMIX_GLOBAL(), arena.allocateFrom(KEY), value));
        check("PMIx_Commit", Pmix.PMIx_Commit());
    }

    /**
     * With no fence, the get waits for rank 0 alone, and the hub can name any other rank that is missing. Not every
     * server honours a time-out, so the call runs on a thread that can be left behind.
     */
    @Override
    public String fetch() {
        FutureTask<String> get = new FutureTask<>(() -> pmix_value
                .data
                .string(get(0, arena.allocateFrom(KEY), Pmix.PMIX_STRING()))
                .getString(0));
        Thread.ofPlatform().name("gatun-pmix").daemon().start(get);
        try {
            return get.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (TimeoutException _) {
            throw new GatunException(Deadline.notJoined("rank 0", timeout));
        } catch (ExecutionException e) {
            throw new GatunException("rank 0 did not publish its address: " + e.getCause(), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new GatunException("interrupted while joining the job", e);
        }
    }

    @Override
    public void finish() {
        check("PMIx_Finalize", Pmix.PMIx_Finalize(MemorySegment.NULL, 0));
    }

    private int jobNumber(MemorySegment key) {
        return pmix_value.data.uint32(get(Pmix.PMIX_RANK_WILDCARD(), key, Pmix.PMIX_UINT32()));
    }

    /** {@return the data of the value} */
    private MemorySegment get(int rank, MemorySegment key, int type) {
        MemorySegment owner = pmix_proc.allocate(arena).copyFrom(self);
        pmix_proc.rank(owner, rank);
        MemorySegment result = arena.allocate(ValueLayout.ADDRESS);
        String call = "PMIx_Get(" + key.getString(0) + ")";
        check(call, Pmix.PMIx_Get(owner, key, MemorySegment.NULL, 0, result));
        MemorySegment value = result.get(ValueLayout.ADDRESS, 0).reinterpret(pmix_value.sizeof());
        if (pmix_value.type(value) != type) {
            throw new GatunException(call + " returned type " + pmix_value.type(value) + " in place of " + type);
        }
        return pmix_value.data(value);
    }

    private static void check(String call, int status) {
        if (status != Pmix.PMIX_SUCCESS()) {
            throw new GatunException(
                    call + " failed: " + Pmix.PMIx_Error_string(status).getString(0) + " (" + status
                            + "). If the launcher uses another libpmix, name it in GATUN_PMIX_LIBRARY; or do without PMIx by"
                            + " setting GATUN_RENDEZVOUS");
        }
    }
}
