package dev.gatun.collectives;

import dev.gatun.collectives.engine.Call;
import dev.gatun.transport.GatunException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A thread with a communicator of its own that reduces one slice of an allreduce, and is parked between calls. */
final class SliceWorker {
    final ThreadSplit.Slice slice = new ThreadSplit.Slice();

    private final Communicator parent;
    private final Communicator own;
    private final Thread thread;

    /** Hands every other field to the worker when set, and back when cleared. */
    private volatile @Nullable Thread caller;

    private volatile boolean stopped;

    private Buffer wholeIn = Call.NONE;
    private Buffer wholeOut = Call.NONE;
    private Op op = Op.SUM;
    private boolean confined;
    private @Nullable Throwable failure;

    SliceWorker(Communicator parent, int number) {
        this.parent = parent;
        own = parent.duplicate();
        thread = Thread.ofPlatform()
                .name("gatun-allreduce-" + parent.job().rank() + "-" + number)
                .daemon()
                .unstarted(this::serve);
        thread.start();
    }

    void begin(Buffer in, Buffer out, Op operator) {
        wholeIn = in;
        wholeOut = out;
        op = operator;
        caller = Thread.currentThread();
        LockSupport.unpark(thread);
    }

    boolean isBusy() {
        return caller != null && thread.isAlive();
    }

    /** Throws what the worker threw. Memory that only the calling thread may touch is reduced here instead. */
    void conclude() {
        if (failure instanceof GatunException known) {
            throw known.thrownHere();
        }
        if (failure != null || caller != null) {
            throw new GatunException("thread " + thread.getName() + " did not finish its slice", failure);
        }
        if (confined) {
            reduce();
        }
    }

    private void serve() {
        while (!stopped) {
            Thread waiting = caller;
            if (waiting == null) {
                // An interrupt would make every later park return at once.
                boolean _ = Thread.interrupted();
                LockSupport.park(this);
                continue;
            }
            try {
                confined = isConfined();
                if (!confined) {
                    reduce();
                }
            } catch (RuntimeException | Error e) {
                failure = e;
                own.job().abort(e);
            }
            wholeIn = Call.NONE;
            wholeOut = Call.NONE;
            caller = null;
            LockSupport.unpark(waiting);
        }
    }

    private boolean isConfined() {
        try {
            wholeIn.checkAccess(false);
            wholeOut.checkAccess(true);
            return false;
        } catch (WrongThreadException e) {
            return true;
        }
    }

    private void reduce() {
        own.forceAlgorithmsOf(parent);
        own.allreduceWhole(slice.in, slice.out, op);
        // Nothing polls this channel until the next call.
        own.channel.flush();
    }

    void stop() {
        stopped = true;
        LockSupport.unpark(thread);
    }

    void close() {
        stop();
        own.close();
    }
}
