package dev.gatun.launch.control;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.net.KeepAlive;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Makes the connections between ranks that the {@link Relay} and the {@link Witness} use. The job does not wait for
 * them to start, and works without any that cannot be made. For the link's thread.
 */
final class SideLinks {
    private static final long FEED = 0;
    private static final long WATCH = 1;

    /** What a firewall between ranks adds to the first exchange of a job with relays. */
    private static final Duration CALL_TIMEOUT = Duration.ofSeconds(5);

    private static final Duration OPENING_TIME = CALL_TIMEOUT.multipliedBy(2);

    private record Link(Wire wire, int peer, long purpose) {}

    private record Call(int peer, long purpose, @Nullable SocketChannel channel) {}

    private final int rank;
    private final int size;
    private final JobKey key;
    private final Selector selector;
    private final Duration linkTimeout;
    private final Relay relay;
    private final Witness witness;
    private final BitSet awaitedChildren;
    private final BitSet awaitedWitnessed;
    private final List<Thread> callers = new ArrayList<>();
    private final Queue<Call> finishedCalls = new ConcurrentLinkedQueue<>();
    private final Deadline closingTime = new Deadline(OPENING_TIME);
    private @Nullable Gate gate;
    private volatile boolean closed;

    SideLinks(int rank, int size, JobKey key, Selector selector, Duration linkTimeout, Relay relay, Witness witness) {
        this.rank = rank;
        this.size = size;
        this.key = key;
        this.selector = selector;
        this.linkTimeout = linkTimeout;
        this.relay = relay;
        this.witness = witness;
        this.awaitedChildren = Tree.children(rank, size);
        this.awaitedWitnessed = Tree.witnessed(rank, size);
    }

    /** Listens until the ranks that need this one have called, and tells them where through the hub. */
    void open(InetAddress address, Wire hub) {
        if (isAwaitingCalls()) {
            byte[] port = ByteBuffer.allocate(Character.BYTES)
                    .putChar((char) listen(address))
                    .array();
            hub.send(
                    Frame.of(Frame.Type.OFFER, rank, address.getAddress(), port).encode(Frame.MAX_BYTES_TO_HUB));
        }
        if (gate == null) {
            closeGate();
        }
    }

    /** {@return the port, or 0, which refuses every call} */
    private int listen(InetAddress address) {
        ServerSocketChannel listener = null;
        try {
            listener = ServerSocketChannel.open();
            listener.bind(new InetSocketAddress(address, 0), Gate.backlog(size));
            gate = new Gate(listener, selector, key, size, this::admit);
            return listener.socket().getLocalPort();
        } catch (IOException _) {
            if (listener != null) {
                Wire.closeQuietly(listener);
            }
            return 0;
        }
    }

    void take(Frame offer) throws IOException {
        if (offer.part(1).length != Character.BYTES) {
            throw offer.unexpected();
        }
        InetSocketAddress address = new InetSocketAddress(
                InetAddress.getByAddress(offer.part(0)),
                ByteBuffer.wrap(offer.part(1)).getChar());
        if (offer.number == Tree.parent(rank)) {
            startCall(offer.number, FEED, address);
        }
        if (offer.number == Tree.WITNESS) {
            startCall(offer.number, WATCH, address);
        }
    }

    private void startCall(int peer, long purpose, InetSocketAddress address) {
        callers.add(Thread.ofPlatform().name("gatun-call").daemon().start(() -> {
            SocketChannel channel = null;
            try {
                channel = new Dialer(List.of(address), key, false).connect(rank, purpose, CALL_TIMEOUT);
            } catch (GatunException _) {
                // The hub stands in.
            } finally {
                finishedCalls.add(new Call(peer, purpose, channel));
                selector.wakeup();
                if (closed) {
                    hangUp();
                }
            }
        }));
    }

    /** {@return how long the thread may wait before {@link #serve}, where 0 is for ever} */
    int waitMillis() {
        return gate == null ? 0 : closingTime.remainingMillis();
    }

    /** Serves those of the selected keys that are its own. */
    void serve() {
        for (Call call; (call = finishedCalls.poll()) != null; ) {
            finish(call);
        }
        for (SelectionKey ready : selector.selectedKeys()) {
            if (ready.isValid()) {
                serve(ready);
            }
        }
        if (gate != null && (!isAwaitingCalls() || closingTime.hasPassed())) {
            closeGate();
        }
    }

    private void serve(SelectionKey ready) {
        if (ready.attachment() instanceof Link(Wire wire, int peer, long purpose)) {
            if (purpose == WATCH) {
                witness.serve(wire, peer);
            } else if (peer < rank) {
                relay.serveParent(wire);
            } else {
                relay.serveChild(wire);
            }
        } else if (gate != null && gate.owns(ready)) {
            try {
                gate.serve(ready);
            } catch (IOException outOfDescriptors) {
                closeGate();
            }
        }
    }

    private void finish(Call call) {
        if (call.channel != null) {
            try {
                int limit = call.purpose == FEED ? Frame.MAX_BYTES_TO_RANK : Frame.MAX_BYTES_TO_HUB;
                Wire wire = link(call.channel, call.peer, call.purpose, limit);
                if (call.purpose == WATCH) {
                    witness.greet(wire);
                }
                return;
            } catch (IOException _) {
                Wire.closeQuietly(call.channel);
            }
        }
        if (call.purpose == FEED) {
            relay.followHub();
        }
    }

    private void admit(SocketChannel channel, int peer, long purpose) throws IOException {
        Wire wire = link(channel, peer, purpose, Frame.MAX_BYTES_TO_HUB);
        (purpose == FEED ? awaitedChildren : awaitedWitnessed).clear(Objects.checkIndex(peer, size));
        if (purpose == FEED) {
            relay.addChild(wire);
        }
    }

    private Wire link(SocketChannel channel, int peer, long purpose, int maxIncomingBytes) throws IOException {
        Wire wire = new Wire(channel, selector, maxIncomingBytes);
        wire.attach(new Link(wire, peer, purpose));
        if (wire.leavesHost()) {
            KeepAlive.enable(channel, linkTimeout);
        }
        return wire;
    }

    private boolean isAwaitingCalls() {
        return !awaitedChildren.isEmpty() || !awaitedWitnessed.isEmpty();
    }

    private void closeGate() {
        if (gate != null) {
            gate.close();
            gate = null;
        }
        relay.expectNoMoreChildren();
    }

    /** Ends the calls under way. Finished links close with the selector. */
    void close() {
        closed = true;
        callers.forEach(Thread::interrupt);
        hangUp();
    }

    private void hangUp() {
        for (Call call; (call = finishedCalls.poll()) != null; ) {
            if (call.channel != null) {
                Wire.closeQuietly(call.channel);
            }
        }
    }
}
