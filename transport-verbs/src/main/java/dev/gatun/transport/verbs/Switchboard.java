package dev.gatun.transport.verbs;

import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_EVENT_CQ_ERR;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_EVENT_DEVICE_FATAL;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_EVENT_PORT_ERR;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_EVENT_QP_ACCESS_ERR;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_EVENT_QP_FATAL;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_EVENT_QP_REQ_ERR;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_EVENT_SRQ_ERR;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.verbs.Datagram.End;
import dev.gatun.transport.verbs.Datagram.Step;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A rank's thread that answers connection requests and takes the device's events. Because it answers whatever the
 * rank is doing, a first put or get needs nothing of its target, and silence means that the fabric is at fault.
 *
 * <p>Its monitor guards every {@link Dialler} and {@link Peer}. No message or transfer on a connection takes it.
 */
final class Switchboard implements AutoCloseable {
    /** Bounds closing, should the datagram that wakes the thread be lost. */
    private static final long LONGEST_SLEEP_NANOS = Duration.ofSeconds(1).toNanos();

    final Address address;

    private final Adapter adapter;
    private final int jobRank;
    private final DatagramSocket socket;
    private final Map<Integer, Dialler> diallers = new HashMap<>();
    private final Map<Integer, Road> roads = new HashMap<>();
    private final Thread thread;
    private int nextTransport;
    private @Nullable GatunException failure;
    private volatile boolean closed;

    Switchboard(Adapter adapter, int jobRank, DatagramSocket socket) {
        this.adapter = adapter;
        this.jobRank = jobRank;
        this.socket = socket;
        address = socket.address;
        thread = Thread.ofPlatform().name("gatun-verbs-" + jobRank).daemon().unstarted(this::run);
    }

    void start() {
        thread.start();
    }

    /** {@return the number of a new transport} */
    synchronized int add(Dialler dialler) {
        if (failure != null) {
            throw failure.thrownHere();
        }
        diallers.put(nextTransport, dialler);
        return nextTransport++;
    }

    synchronized void remove(int transport) {
        diallers.remove(transport);
    }

    synchronized Road roadTo(int peerJobRank, byte[] peerAddress) {
        return roads.computeIfAbsent(
                peerJobRank, _ -> Road.between(adapter.port, peerJobRank, Address.fromBytes(peerAddress)));
    }

    synchronized void send(Road road, Step step, End from, End to, QueuePair pair, int window) {
        socket.send(road, new Datagram(step, from, to, jobRank, pair.number, pair.firstSequenceNumber, window));
    }

    /** Saves a peer from waiting for a queue pair that is gone until its retries run out. */
    synchronized void hangUp(Road road, End from, End to) {
        try {
            if (failure == null) {
                socket.send(road, new Datagram(Step.HANG_UP, from, to, jobRank, 0, 0, 0));
            }
        } catch (GatunException _) {
            // It is a courtesy, which the fabric may drop anyway.
        }
    }

    private void run() {
        try {
            while (!closed) {
                takeEvents();
                if (!socket.receive(this::route)) {
                    socket.sleep(LONGEST_SLEEP_NANOS);
                }
            }
        } catch (RuntimeException | Error e) {
            fail(e instanceof GatunException known ? known : new GatunException("cannot accept connections: " + e, e));
        }
    }

    private synchronized void route(Datagram datagram) {
        Dialler dialler = diallers.get(datagram.to().transport());
        Road road = roads.get(datagram.jobRank());
        if (dialler != null) {
            dialler.onDatagram(datagram);
        } else if (road != null && datagram.step() != Step.HANG_UP) {
            hangUp(road, datagram.to(), datagram.from());
        }
    }

    private synchronized void takeEvents() {
        for (Optional<Verbs.Event> event = adapter.context.nextEvent();
                event.isPresent();
                event = adapter.context.nextEvent()) {
            onEvent(event.get().type(), event.get().element());
        }
    }

    private void onEvent(int type, long element) {
        if (type == IBV_EVENT_PORT_ERR() && (int) element == adapter.port.number()) {
            throw new GatunException("the port " + adapter.port + " went down; check its cable and switch");
        } else if (type == IBV_EVENT_DEVICE_FATAL()) {
            throw new GatunException(adapter.port.device() + " failed or was removed; see dmesg");
        } else if (type == IBV_EVENT_CQ_ERR() || type == IBV_EVENT_SRQ_ERR()) {
            throw new GatunException("a completion or receive queue of " + adapter.port + " failed; see dmesg");
        } else if (type == IBV_EVENT_QP_ACCESS_ERR()) {
            breakLink(
                    element,
                    "it used memory of this rank that is not open to it; keep a region open until its peers"
                            + " have flushed");
        } else if (type == IBV_EVENT_QP_FATAL() || type == IBV_EVENT_QP_REQ_ERR()) {
            breakLink(element, "the queue pair on " + adapter.port + " failed (event " + type + "); see dmesg");
        }
    }

    private void breakLink(long queuePair, String reason) {
        diallers.values().forEach(dialler -> dialler.onQueuePairFailed(queuePair, reason));
    }

    private synchronized void fail(GatunException cause) {
        failure = cause;
        diallers.values().forEach(dialler -> dialler.fail(cause));
    }

    @Override
    public void close() {
        closed = true;
        End nobody = new End(-1, 0);
        hangUp(Road.between(adapter.port, jobRank, address), nobody, nobody);
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException _) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
