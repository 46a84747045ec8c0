package dev.gatun.transport.verbs;

import dev.gatun.transport.PeerFailedException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How far one transport's connection to one peer has got. Guarded by the {@link Switchboard}. */
final class Peer {
    enum Stage {
        /** Nothing has been made for it. */
        UNUSED,
        /** We have a queue pair. */
        CALLING,
        /** Ours can receive; the peer's may not yet. */
        READY,
        CONNECTED,
        /** For good. */
        DOWN
    }

    final Datagram.End end;
    final Road road;

    Stage stage = Stage.UNUSED;

    @Nullable
    QueuePair queuePair;

    /** How many messages the peer has room for. */
    int window;

    long lastCallNanos;
    long patienceNanos;
    long waitedNanos;

    /** Why it is down. */
    String reason = "";

    Peer(Datagram.End end, Road road) {
        this.end = end;
        this.road = road;
    }

    QueuePair queuePair() {
        return Objects.requireNonNull(queuePair);
    }

    PeerFailedException unreachable() {
        return new PeerFailedException(road.jobRank(), "cannot be reached over verbs: " + reason);
    }
}
