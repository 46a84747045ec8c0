package dev.gatun.collectives.messaging;

import dev.gatun.transport.Channel;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/**
 * The receiver's half of flow control, which bounds what it holds of messages that nobody has asked for.
 *
 * <p>Each sender has a budget, spends it on every message and gets it back as they are received. With under a quarter
 * left it sends only offers, whose bytes stay with it; with none left it holds messages back. So that this cannot
 * block a posted receive, an idle receiver tells a sender that is out of credit which tags it wants, and the sender
 * then offers everything up to the first match, in order, on overdraft.
 */
final class Credits {
    /** About what an envelope takes on the heap. */
    private static final long ENVELOPE_BYTES = 320;

    private static final long ALL_PEERS_BYTES = 32 << 20;
    private static final long SMALLEST_BUDGET = 256 << 10;
    private static final long LARGEST_BUDGET = 4 << 20;
    private static final int RETURNS_PER_BUDGET = 8;

    private final Channel channel;
    private final long budget;

    /** Per peer: the cost of its messages that we hold, and of those received since we last returned credit. */
    private final long[] held;

    private final long[] owed;
    private long allHeld;

    /** For each peer that the channel had no room to tell: the tags still to ask it for. */
    private final Map<Integer, ArrayDeque<Long>> untold = new HashMap<>();

    Credits(Channel channel) {
        this.channel = channel;
        budget = budget(channel.size());
        held = new long[channel.size()];
        owed = new long[channel.size()];
    }

    static long budget(int ranks) {
        return Math.clamp(ALL_PEERS_BYTES / ranks, SMALLEST_BUDGET, LARGEST_BUDGET);
    }

    /** {@return the cost of a message that carries this many bytes; an offer carries none} */
    static long cost(long carriedBytes) {
        return ENVELOPE_BYTES + carriedBytes;
    }

    /** Notes that we hold more of a peer's messages, or with a negative cost, fewer. */
    void hold(int peer, long cost) {
        held[peer] += cost;
        allHeld += cost;
    }

    void received(int peer, long cost) {
        owed[peer] += cost;
        if (owed[peer] >= budget / RETURNS_PER_BUDGET && !tryReturn(peer)) {
            untold.computeIfAbsent(peer, _ -> new ArrayDeque<>());
        }
    }

    private boolean tryReturn(int peer) {
        boolean sent = owed[peer] == 0 || tryTell(peer, Mailbox.CREDIT, owed[peer]);
        if (sent) {
            owed[peer] = 0;
        }
        return sent;
    }

    private boolean tryTell(int peer, int kind, long value) {
        return channel.hasLeft(peer) || channel.trySend(peer, kind, value, 0, 0, MemorySegment.NULL, 0, 0);
    }

    boolean mayBeFlooded() {
        return allHeld > budget / 2;
    }

    boolean isOutOfCredit(int peer) {
        return held[peer] + owed[peer] + cost(0) > budget;
    }

    void want(int peer, Collection<Long> tags) {
        untold.putIfAbsent(peer, new ArrayDeque<>(tags));
    }

    void advance() {
        if (!untold.isEmpty()) {
            untold.entrySet().removeIf(entry -> tryTellAll(entry.getKey(), entry.getValue()));
        }
    }

    private boolean tryTellAll(int peer, ArrayDeque<Long> tags) {
        while (!tags.isEmpty() && tryTell(peer, Mailbox.WANT, tags.getFirst())) {
            tags.removeFirst();
        }
        return tags.isEmpty() && tryReturn(peer);
    }
}
