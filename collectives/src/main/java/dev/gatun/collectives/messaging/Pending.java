package dev.gatun.collectives.messaging;

import dev.gatun.transport.GatunException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** An operation that has started; true once it has ended. Pooled: whoever started it recycles it after that. */
public abstract class Pending implements BooleanSupplier {
    /** Hears of the end, during a poll; or not at all, if the operation was done by the time it had been started. */
    public interface Listener {
        void onDone(Pending pending);
    }

    private boolean done;
    private @Nullable GatunException failure;
    private @Nullable Listener listener;

    @Override
    public final boolean getAsBoolean() {
        return done;
    }

    public final @Nullable GatunException failure() {
        return failure;
    }

    public final void setListener(Listener listener) {
        this.listener = listener;
    }

    /** Withdraws the operation if no peer can know of it yet. {@return whether it has ended because of this call} */
    public boolean cancel() {
        return false;
    }

    /** Gives an ended operation back to its pool. */
    public abstract void recycle();

    protected final void restart() {
        done = false;
        failure = null;
        listener = null;
    }

    protected final void finish(@Nullable GatunException cause) {
        done = true;
        if (cause != null) {
            failure = cause;
        }
        if (listener != null) {
            listener.onDone(this);
        }
    }
}
