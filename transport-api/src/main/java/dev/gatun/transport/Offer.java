package dev.gatun.transport;

import org.jspecify.annotations.Nullable;

/**
 * Bytes of any length that wait in a peer's memory until this rank says where they go. Belongs to the channel's
 * thread, and is reused once it has been accepted.
 */
public final class Offer {
    private final Transfers transfers;
    final RemoteMemory memory = new RemoteMemory();
    long length;

    /** Whether the bytes are about to arrive unasked. */
    boolean headstart;

    @Nullable
    Route route;

    Offer(Transfers transfers) {
        this.transfers = transfers;
    }

    /** {@return the number of bytes offered} */
    public long length() {
        return length;
    }

    /**
     * Moves the first {@code into.length()} offered bytes by the fastest path that the two buffers and the transport
     * allow; an empty span declines them. Completion proves that the bytes are in {@code into}.
     */
    public void accept(Span into, Completion completion) {
        transfers.enter.run();
        Route from = route;
        if (from == null) {
            throw new IllegalStateException("this offer has been accepted already");
        }
        if (into.length() > length) {
            throw new IllegalArgumentException("cannot take " + into.length() + " bytes of an offer of " + length);
        }
        into.checkAccess(true);
        transfers.accept(from, this, into, completion);
    }
}
