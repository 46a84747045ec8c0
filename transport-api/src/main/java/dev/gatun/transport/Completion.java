package dev.gatun.transport;

import org.jspecify.annotations.Nullable;

/**
 * Learns how an operation ended. It is called exactly once, while the channel polls, waits or closes, and never from
 * the call that started the operation. It may start operations, but must not poll, wait or throw.
 */
@FunctionalInterface
public interface Completion {
    /**
     * Reports the end of an operation; its memory is the caller's again.
     *
     * @param previous the value that an atomic found, and 0 for other operations
     * @param failure null if the operation succeeded
     */
    void onComplete(long previous, @Nullable GatunException failure);
}
