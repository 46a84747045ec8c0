package dev.gatun.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.transport.Channel;
import dev.gatun.transport.Completion;
import dev.gatun.transport.GatunException;
import org.jspecify.annotations.Nullable;

/** A completion that remembers how its operation ended, and insists on being called once. */
final class Outcome implements Completion {
    private final Channel channel;
    private boolean done;
    private long previous;
    private @Nullable GatunException failure;

    Outcome(Channel channel) {
        this.channel = channel;
    }

    @Override
    public void onComplete(long previous, @Nullable GatunException failure) {
        assertThat(done).as("completed before").isFalse();
        this.done = true;
        this.previous = previous;
        this.failure = failure;
    }

    boolean isDone() {
        return done;
    }

    /** Waits for either end. Returns the failure, or null. */
    @Nullable
    GatunException awaitEnd() {
        if (!done) {
            channel.await(this::isDone);
        }
        return failure;
    }

    /** {@return what an atomic found} */
    long awaitSuccess() {
        GatunException cause = awaitEnd();
        if (cause != null) {
            throw cause;
        }
        return previous;
    }

    GatunException awaitFailure() {
        GatunException cause = awaitEnd();
        if (cause == null) {
            throw new AssertionError("the operation succeeded, and should have failed");
        }
        return cause;
    }
}
