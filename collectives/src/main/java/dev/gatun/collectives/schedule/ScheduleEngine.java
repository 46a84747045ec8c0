package dev.gatun.collectives.schedule;

import dev.gatun.collectives.engine.Call;
import dev.gatun.collectives.engine.Engine;
import dev.gatun.collectives.messaging.Mailbox;
import dev.gatun.collectives.messaging.Pending;
import dev.gatun.transport.GatunException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs collectives as schedules of tagged messages, over any transport. Calls begin in the order they were made, as
 * scratch allows; the oldest always can, on every rank, so the ones that queue cannot deadlock.
 */
public final class ScheduleEngine implements Engine {
    /** A pass holds at least one element, up to three times over, in at most 64 MiB of scratch. */
    public static final long MAX_ELEMENT_BYTES = 16 << 20;

    private static final int MAX_RUNNING = 16;
    private static final long SEQUENCES = 1L << 62;
    private static final int POOLED_RUNS = 256;

    private final Mailbox mailbox;
    private final Placement placement;
    private final ScratchPool scratch;
    private final List<Run> running = new ArrayList<>();
    private final ArrayDeque<Run> queued = new ArrayDeque<>();
    private final ArrayDeque<Run> pool = new ArrayDeque<>();

    /** Made when first needed, because a job on one host may never send a collective's message. */
    private @Nullable Planner planner;

    private @Nullable GatunException failure;

    /** A step may run the user's code, and a wait in that polls this channel too. */
    private boolean advancing;

    public ScheduleEngine(Mailbox mailbox, Placement placement) {
        this.mailbox = mailbox;
        this.placement = placement;
        scratch = new ScratchPool(mailbox.channel().job());
    }

    static long tagOf(long sequence) {
        return Long.MIN_VALUE + sequence;
    }

    public static long sequenceOf(long tag) {
        return tag - Long.MIN_VALUE;
    }

    public static boolean isCollectiveTag(long tag) {
        return tag < tagOf(SEQUENCES);
    }

    /** Lets tests reach many passes with little data. All ranks must call it alike, with nothing outstanding. */
    public void setPassBytes(long bytes) {
        planner = new Planner(placement, bytes);
    }

    private Planner planner() {
        if (planner == null) {
            planner = new Planner(placement, Planner.PASS_BYTES);
        }
        return planner;
    }

    @Override
    public @Nullable Pending start(Call call) {
        if (failure != null) {
            throw failure.thrownHere();
        }
        if (advancing) {
            throw new IllegalStateException("an operator or onRequest must not start a collective on its communicator");
        }
        while (pool.size() > POOLED_RUNS) {
            pool.removeFirst();
        }
        Run run = pool.isEmpty() ? new Run(mailbox, pool) : pool.removeLast();
        run.prepare(call);
        queued.addLast(run);
        advance();
        if (run.getAsBoolean() && run.failure() == null) {
            run.recycle();
            return null;
        }
        return run;
    }

    @Override
    public int advance() {
        return (running.isEmpty() && queued.isEmpty()) || advancing ? 0 : advanceRuns();
    }

    private int advanceRuns() {
        advancing = true;
        try {
            int work = 0;
            int index = 0;
            while (index < running.size() || beginNext()) {
                Run run = running.get(index);
                work += run.advance(planner());
                if (run.isThrough()) {
                    running.remove(index);
                    scratch.giveBack(run.workspace.scratch);
                    run.end(null);
                } else {
                    index++;
                }
            }
            return work;
        } catch (RuntimeException | Error e) {
            // The other ranks are part of the way through, and would wait for this one for ever.
            GatunException cause =
                    e instanceof GatunException known ? known : new GatunException("a collective failed: " + e, e);
            mailbox.channel().job().abort(cause);
            failAll(cause);
            return 1;
        } finally {
            advancing = false;
        }
    }

    private boolean beginNext() {
        Run next = queued.peekFirst();
        if (next == null || running.size() == MAX_RUNNING) {
            return false;
        }
        MemorySegment block = scratch.take(planner().scratchBytes(next.call));
        if (block == null) {
            return false;
        }
        running.add(queued.removeFirst());
        next.begin(planner(), block);
        return true;
    }

    private void failAll(GatunException cause) {
        failure = cause;
        running.addAll(queued);
        queued.clear();
        running.forEach(run -> run.end(cause));
        running.clear();
    }

    @Override
    public @Nullable Call oldestUnfinished() {
        return !running.isEmpty() ? running.getFirst().call : queued.isEmpty() ? null : queued.getFirst().call;
    }

    /** {@return the call with this number if it has begun and not ended} */
    public @Nullable Call running(long sequence) {
        for (int i = 0; i < running.size(); i++) {
            if (running.get(i).call.sequence == sequence) {
                return running.get(i).call;
            }
        }
        return null;
    }

    /** {@return whether the call with this number may be among those that have not begun} */
    public boolean mayBeQueued(long sequence) {
        return !queued.isEmpty() && sequence >= queued.getFirst().call.sequence;
    }

    @Override
    public void onClose() {
        failAll(new GatunException("the communicator was closed before the collective completed"));
    }

    public long scratchBytes() {
        return scratch.heldBytes();
    }

    /** Frees the scratch, once the channel has closed. */
    public void free() {
        scratch.free();
    }
}
