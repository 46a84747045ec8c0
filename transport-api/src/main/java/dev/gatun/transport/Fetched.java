package dev.gatun.transport;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The result of a blocking atomic; true when none is outstanding. */
final class Fetched implements Completion, BooleanSupplier {
    private boolean outstanding;
    private long previous;
    private @Nullable GatunException failure;

    void start() {
        outstanding = true;
    }

    @Override
    public void onComplete(long previous, @Nullable GatunException failure) {
        this.previous = previous;
        this.failure = failure;
        outstanding = false;
    }

    @Override
    public boolean getAsBoolean() {
        return !outstanding;
    }

    long result() {
        if (failure != null) {
            throw failure.thrownHere();
        }
        return previous;
    }
}
