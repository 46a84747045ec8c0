package dev.gatun.transport;

import java.util.List;

/** A way for the members of a channel that is being opened to swap a few bytes. */
@FunctionalInterface
public interface Exchange {
    /** Blocks until every member has called it. Returns each member's bytes, in the new channel's rank order. */
    List<byte[]> allgather(byte[] mine);
}
