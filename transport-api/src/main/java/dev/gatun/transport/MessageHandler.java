package dev.gatun.transport;

import java.lang.foreign.MemorySegment;

/**
 * Receives the active messages of one kind, on the thread that polls the channel. Messages and offers from one peer
 * come in the order they were sent. A handler may call anything on the channel that neither polls nor waits. If it
 * throws, the job fails.
 */
@FunctionalInterface
public interface MessageHandler {

    /** Receives a message. The payload is only valid, and only for reading, until this returns. */
    void onMessage(int source, long word0, long word1, long word2, MemorySegment payload, long offset, int length);

    /** Receives what {@link Channel#tryOffer} sent. The offer must be accepted, now or later. */
    default void onOffer(int source, long word0, long word1, long word2, Offer offer) {
        throw new GatunException("rank " + source + " made an offer to a handler that does not override onOffer");
    }
}
