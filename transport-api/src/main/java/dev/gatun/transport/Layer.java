package dev.gatun.transport;

/** A protocol built on a channel, with work of its own to do whenever the channel polls. Called on that thread. */
public interface Layer {
    /** Does what can be done without waiting. Returns how many things it did, so 0 lets a waiting thread rest. */
    int advance();

    /** Called now and then while polls find nothing, and at least every 100 ms of a wait. */
    default void onIdle() {}

    /** The peer has closed its channel, and everything it sent has been delivered. */
    default void onPeerLeft(int peer) {}

    /** The channel is closing; no handler will be called again. */
    default void onClose() {}
}
