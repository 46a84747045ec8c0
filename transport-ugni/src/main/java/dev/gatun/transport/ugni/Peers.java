package dev.gatun.transport.ugni;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The peers of one transport: their endpoints, and which of them the next poll must attend to. */
final class Peers {
    private final Domain domain;
    private final int ownRank;
    private final @Nullable Peer[] byRank;
    private final ArrayDeque<Peer> due = new ArrayDeque<>();

    Peers(Domain domain, int ownRank, int size) {
        this.domain = domain;
        this.ownRank = ownRank;
        byRank = new Peer[size];
    }

    void add(Peer peer) {
        byRank[peer.rank] = peer;
    }

    Peer get(int rank) {
        return Objects.requireNonNull(byRank[rank]);
    }

    MemorySegment endpointOf(Peer peer) {
        if (peer.endpoint == null) {
            peer.endpoint = domain.createEndpoint(peer, ownRank);
        }
        return peer.endpoint;
    }

    void markDue(Peer peer) {
        if (!peer.due) {
            peer.due = true;
            due.addLast(peer);
        }
    }

    /** An event that names no peer of ours might stand for any of them. */
    void markDue(long rank) {
        Peer peer = rank >= 0 && rank < byRank.length ? byRank[(int) rank] : null;
        if (peer != null) {
            markDue(peer);
        } else {
            markAllDue();
        }
    }

    void markAllDue() {
        for (Peer peer : byRank) {
            if (peer != null) {
                markDue(peer);
            }
        }
    }

    int dueCount() {
        return due.size();
    }

    Peer takeDue() {
        Peer peer = due.removeFirst();
        peer.due = false;
        return peer;
    }

    /** The receiver hears of it from a poll, after the messages that the peer left behind. */
    void fail(Peer peer, String reason) {
        if (peer.failure == null) {
            peer.failure = reason + "; its process or node may be down";
            markDue(peer);
        }
    }
}
