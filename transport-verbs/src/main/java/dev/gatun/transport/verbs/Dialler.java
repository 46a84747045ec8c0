package dev.gatun.transport.verbs;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.verbs.Datagram.End;
import dev.gatun.transport.verbs.Datagram.Step;
import dev.gatun.transport.verbs.Peer.Stage;
import java.time.Duration;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Makes and ends the connections of one transport, for the transport's thread and the switchboard's. A caller repeats
 * its last step until it is connected, and the other side only answers, so both may call at once:
 *
 * <pre>
 *   CALLING    -- CALL -->     READY
 *   CONNECTED  <-- READY --
 *              -- CONFIRM -->  CONNECTED
 * </pre>
 */
final class Dialler {
    private static final long FIRST_PATIENCE_NANOS = Duration.ofMillis(20).toNanos();
    private static final long LAST_PATIENCE_NANOS = Duration.ofSeconds(1).toNanos();

    private final Switchboard switchboard;
    private final Queues queues;
    private final Duration timeout;
    private final @Nullable Peer[] peers;
    private final End self;
    private final Queue<Peer> lost = new ConcurrentLinkedQueue<>();
    private volatile @Nullable GatunException failure;

    Dialler(Switchboard switchboard, Queues queues, Duration timeout, int rank, int size) {
        this.switchboard = switchboard;
        this.queues = queues;
        this.timeout = timeout;
        peers = new Peer[size];
        synchronized (switchboard) {
            self = new End(switchboard.add(this), rank);
        }
    }

    byte[] address() {
        return switchboard.address.toBytes(self.transport());
    }

    /** {@return the peer's device} */
    Address introduce(int rank, int jobRank, byte[] address) {
        synchronized (switchboard) {
            Road road = switchboard.roadTo(jobRank, address);
            peers[rank] = new Peer(new End(Address.transportIn(address), rank), road);
            return road.address();
        }
    }

    Peer peer(int rank) {
        return Objects.requireNonNull(peers[rank]);
    }

    Stage stageOf(int rank) {
        synchronized (switchboard) {
            return peer(rank).stage;
        }
    }

    /** Starts or goes on connecting, if that is needed. {@return the stage it is at} */
    Stage dial(int rank) {
        synchronized (switchboard) {
            Peer peer = peer(rank);
            try {
                if (failure == null) {
                    advance(peer);
                }
            } catch (GatunException e) {
                fail(e);
            }
            return peer.stage;
        }
    }

    private void advance(Peer peer) {
        if (peer.stage == Stage.UNUSED) {
            open(peer);
        }
        if (peer.stage == Stage.CALLING && peer.end.rank() == self.rank()) {
            QueuePair own = peer.queuePair();
            listen(peer, own.number, own.firstSequenceNumber, queues.window);
            peer.stage = Stage.CONNECTED;
        }
        boolean due = peer.patienceNanos == 0 || System.nanoTime() - peer.lastCallNanos >= peer.patienceNanos;
        if (!due || (peer.stage != Stage.CALLING && peer.stage != Stage.READY)) {
            return;
        }
        // Counted by tries, not by the clock, so that our own pauses are not held against the peer.
        peer.waitedNanos += peer.patienceNanos;
        if (peer.waitedNanos >= timeout.toNanos()) {
            lose(
                    peer,
                    peer.road.describeFault("no connection request was answered in " + timeout.toMillis() + " ms ("
                            + VerbsSettings.CONNECT_TIMEOUT.variable() + ")"));
            return;
        }
        send(peer, peer.stage == Stage.CALLING ? Step.CALL : Step.READY);
        peer.lastCallNanos = System.nanoTime();
        peer.patienceNanos = Math.clamp(2 * peer.patienceNanos, FIRST_PATIENCE_NANOS, LAST_PATIENCE_NANOS);
    }

    void onDatagram(Datagram datagram) {
        Peer peer = peer(datagram.from().rank());
        if (datagram.step() == Step.HANG_UP) {
            lose(peer, "it closed its end of the connection; if it threw, see its error");
        } else if (peer.stage == Stage.DOWN) {
            switchboard.hangUp(peer.road, self, peer.end);
        } else if (failure == null) {
            try {
                answer(peer, datagram);
            } catch (GatunException e) {
                fail(e);
            }
        }
    }

    private void answer(Peer peer, Datagram datagram) {
        if (peer.stage == Stage.UNUSED) {
            open(peer);
        }
        if (peer.stage == Stage.CALLING) {
            listen(peer, datagram.queuePair(), datagram.sequenceNumber(), datagram.window());
        }
        if (datagram.step() == Step.CALL) {
            send(peer, Step.READY);
            return;
        }
        peer.stage = Stage.CONNECTED;
        if (datagram.step() == Step.READY) {
            send(peer, Step.CONFIRM);
        }
    }

    private void open(Peer peer) {
        peer.queuePair = queues.createQueuePair();
        peer.stage = Stage.CALLING;
    }

    private static void listen(Peer peer, int queuePair, int sequenceNumber, int window) {
        peer.queuePair().connect(peer.road, queuePair, sequenceNumber);
        peer.window = window;
        peer.stage = Stage.READY;
    }

    private void send(Peer peer, Step step) {
        switchboard.send(peer.road, step, self, peer.end, peer.queuePair(), queues.window);
    }

    /** {@return the peer, if it has a queue pair} Its message, or its answer, has shown that its end is ready. */
    @Nullable
    Peer adopt(int rank) {
        synchronized (switchboard) {
            Peer peer = peers[rank];
            if (peer != null && peer.stage == Stage.READY) {
                peer.stage = Stage.CONNECTED;
            }
            return peer == null || peer.queuePair == null ? null : peer;
        }
    }

    void onQueuePairFailed(long handle, String reason) {
        loseIf(pair -> pair.handle == handle, reason);
    }

    void onReceiveFailed(int number, String reason) {
        loseIf(pair -> pair.number == number, reason);
    }

    private void loseIf(Predicate<QueuePair> failed, String reason) {
        synchronized (switchboard) {
            for (Peer peer : peers) {
                if (peer != null && peer.queuePair != null && failed.test(peer.queuePair)) {
                    lose(peer, reason);
                }
            }
        }
    }

    /** Marks a link as down, for the transport's thread to clear up. The first reason stands. */
    void lose(Peer peer, String reason) {
        synchronized (switchboard) {
            if (peer.stage != Stage.DOWN) {
                peer.stage = Stage.DOWN;
                peer.reason = reason;
                lost.add(peer);
            }
        }
    }

    /** {@return a peer whose link has gone down, once each} */
    @Nullable
    Peer nextLost() {
        return lost.poll();
    }

    boolean hasLost() {
        return !lost.isEmpty();
    }

    /** Destroys the queue pair, after which the device touches no memory for it. */
    void disconnect(Peer peer) {
        synchronized (switchboard) {
            QueuePair pair = peer.queuePair;
            peer.queuePair = null;
            if (pair != null) {
                pair.close();
                if (peer.end.rank() != self.rank()) {
                    switchboard.hangUp(peer.road, self, peer.end);
                }
            }
        }
    }

    /** Fails the transport: its next poll throws. */
    void fail(GatunException cause) {
        if (failure == null) {
            failure = cause;
        }
    }

    void checkHealthy() {
        GatunException cause = failure;
        if (cause != null) {
            throw cause.thrownHere();
        }
    }

    /** Takes no more calls, and ends every connection. */
    void halt() {
        switchboard.remove(self.transport());
        try (Teardown all = new Teardown()) {
            for (Peer peer : peers) {
                if (peer != null) {
                    all.add(() -> disconnect(peer));
                }
            }
        }
    }
}
