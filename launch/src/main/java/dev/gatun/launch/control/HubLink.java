package dev.gatun.launch.control;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.PeerFailedException;
import dev.gatun.transport.net.KeepAlive;
import dev.gatun.transport.net.Secrets;
import dev.gatun.transport.spi.Bootstrap;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** A rank's connection to the hub, and the thread that listens on it. */
public final class HubLink implements Bootstrap {
    /** Where the hub runs, as this rank sees it. */
    public sealed interface Host {
        /** In the local launcher. {@code onLoss} runs on the link's thread, after the failure has been reported. */
        record Launcher(Runnable onLoss) implements Host {}

        /** In this process, which is rank 0 and owns it. */
        record Here(Hub hub) implements Host {}

        record RankZero() implements Host {}
    }

    /** Time for the hub's own verdict, which names the missing ranks, to arrive. */
    private static final Duration VERDICT = Duration.ofSeconds(5);

    private static final Duration FAREWELL = Duration.ofSeconds(2);
    private static final int MAX_REASON_LENGTH = 8192;

    private final int rank;
    private final int size;
    private final JobKey key;
    private final Host host;
    private final Selector selector;
    private final Wire wire;
    private final Thread thread = new Thread(this::run, "gatun-bootstrap");
    private final CountDownLatch decided = new CountDownLatch(1);
    private final Duration linkTimeout;
    private final Relay relay;
    private final Witness witness;
    private @Nullable SideLinks sideLinks;
    private @Nullable Wire lifeline;
    private volatile byte @Nullable [] secret;
    private volatile @Nullable InetAddress localAddress;
    private volatile boolean closed;
    private volatile boolean stopping;

    // Guarded by this.
    private final Queue<CompletableFuture<List<byte[]>>> exchanges = new ArrayDeque<>();
    private final List<Frame> earlyNotices = new ArrayList<>();
    private @Nullable Listener listener;
    private @Nullable GatunException failure;
    private @Nullable GatunException endOfExchanges;

    private HubLink(int rank, int size, JobKey key, Host host, SocketChannel channel, Duration linkTimeout)
            throws IOException {
        this.rank = rank;
        this.size = size;
        this.key = key;
        this.host = host;
        this.selector = Selector.open();
        this.wire = new Wire(channel, selector, Frame.MAX_BYTES_TO_RANK);
        this.linkTimeout = linkTimeout;
        this.relay = new Relay(size, wire, this::receive);
        this.witness = new Witness(rank, this::failBecauseOf);
        thread.setDaemon(true);
    }

    /** Connects to the hub and returns once every rank has. */
    public static HubLink join(
            Dialer dialer, int rank, int size, Host host, Duration joinTimeout, Duration linkTimeout) {
        SocketChannel channel = dialer.connect(rank, Dialer.CONTROL, joinTimeout);
        HubLink link;
        try {
            link = new HubLink(rank, size, dialer.key(), host, channel, linkTimeout);
        } catch (IOException e) {
            Wire.closeQuietly(channel);
            throw new GatunException("cannot join the job: " + e.getMessage(), e);
        }
        try {
            if (link.wire.leavesHost()) {
                link.hold(dialer.sameAs(channel).connect(rank, Dialer.LIFELINE, joinTimeout));
            }
            link.awaitStart(joinTimeout);
            return link;
        } catch (RuntimeException e) {
            link.stop();
            throw e;
        }
    }

    private void hold(SocketChannel channel) {
        try {
            lifeline = new Wire(channel, selector, Frame.HEADER_BYTES);
            KeepAlive.enable(channel, linkTimeout);
        } catch (IOException e) {
            throw new GatunException("cannot watch the link to rank 0: " + e.getMessage(), e);
        }
    }

    private void awaitStart(Duration timeout) {
        send(Frame.of(
                Frame.Type.HELLO,
                size,
                ByteBuffer.allocate(Long.BYTES).putLong(timeout.toMillis()).array()));
        thread.start();
        try {
            boolean _ = decided.await(timeout.plus(VERDICT).toMillis(), MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new GatunException("interrupted while joining the job", e);
        }
        synchronized (this) {
            if (secret == null) {
                throw failure != null
                        ? failure.thrownHere()
                        : new GatunException(Deadline.notJoined("some of the " + size + " ranks", timeout));
            }
        }
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public byte[] secret() {
        return Objects.requireNonNull(secret).clone();
    }

    @Override
    public Optional<InetAddress> localAddress() {
        return Optional.ofNullable(localAddress);
    }

    @Override
    public synchronized CompletableFuture<List<byte[]>> allgather(byte[] mine) {
        if (endOfExchanges != null) {
            return CompletableFuture.failedFuture(endOfExchanges);
        }
        send(Frame.of(Frame.Type.CONTRIBUTE, rank, mine));
        CompletableFuture<List<byte[]>> all = new CompletableFuture<>();
        exchanges.add(all);
        return all;
    }

    @Override
    public void tell(int[] ranks, byte[] notice) {
        BitSet set = new BitSet();
        for (int each : ranks) {
            set.set(Objects.checkIndex(each, size));
        }
        send(Frame.of(Frame.Type.TELL, rank, RankRanges.encode(set), notice));
    }

    @Override
    public synchronized void listen(Listener listener) {
        this.listener = listener;
        for (Frame notice : earlyNotices) {
            listener.onNotice(notice.number, notice.parts.getLast());
        }
        earlyNotices.clear();
        if (failure != null) {
            listener.onFailure(failure);
        }
    }

    @Override
    public void abort(String reason) {
        String brief = reason.substring(0, Math.min(reason.length(), MAX_REASON_LENGTH));
        send(Frame.of(Frame.Type.ABORT, rank, brief));
        witness.report(rank, brief);
    }

    @Override
    public void close() {
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
        }
        endExchanges(new GatunException("rank " + rank + " has left its job"));
        witness.leave();
        // The hub hangs up once it has read this, and so everything before it.
        send(Frame.of(Frame.Type.LEAVE, rank));
        boolean interrupted = Thread.interrupted();
        try {
            thread.join(FAREWELL);
        } catch (InterruptedException _) {
            interrupted = true;
        }
        stop();
        if (host instanceof Host.Here(Hub hub)) {
            hub.closeWhenUnused();
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void stop() {
        stopping = true;
        selector.wakeup();
        if (thread.getState() == Thread.State.NEW) {
            Wire.closeAll(selector);
        }
    }

    private void send(Frame frame) {
        wire.send(frame.encode(Frame.MAX_BYTES_TO_HUB));
    }

    private void run() {
        try {
            while (!stopping) {
                selector.select(sideLinks == null ? 0 : sideLinks.waitMillis());
                wire.flush();
                for (Frame frame; (frame = wire.receive()) != null; ) {
                    receive(frame);
                }
                checkLifeline();
                if (sideLinks != null) {
                    sideLinks.serve();
                }
                selector.selectedKeys().clear();
            }
        } catch (IOException e) {
            loseHub(e);
        } catch (RuntimeException | Error e) {
            fail(new GatunException("rank " + rank + " can no longer follow its job: " + e, e));
        } finally {
            witness.leave();
            if (sideLinks != null) {
                sideLinks.close();
            }
            Wire.closeAll(selector);
        }
    }

    /** Only its silence counts. When it closes, the main connection may still have frames to deliver. */
    private void checkLifeline() throws IOException {
        if (lifeline != null) {
            try {
                Frame _ = lifeline.receive();
            } catch (IOException e) {
                if (Wire.isCut(e)) {
                    throw e;
                }
                lifeline.close();
                lifeline = null;
            }
        }
    }

    private void loseHub(IOException cause) {
        if (closed) {
            return;
        }
        if (host instanceof Host.Launcher(Runnable onLoss)) {
            fail(new GatunException("the launcher of this job is gone"));
            onLoss.run();
        } else {
            fail(new PeerFailedException(0, Wire.describeLoss(cause)));
        }
    }

    private void receive(Frame frame) throws IOException {
        switch (frame.type) {
            case START -> start(frame);
            case OFFER -> Objects.requireNonNull(sideLinks).take(frame);
            case GATHERED -> {
                relay.pass(frame);
                finishExchange(frame);
            }
            case DESERTED -> {
                relay.pass(frame);
                endExchanges(new PeerFailedException(frame.number, "has left the job"));
            }
            case BULLETIN -> {
                relay.pass(frame);
                if (RankRanges.decode(frame.part(0), size).get(rank)) {
                    notice(frame, frame.part(1));
                }
            }
            case NOTICE -> notice(frame, frame.part(0));
            case FAILED -> {
                if (frame.number == Frame.NO_RANK) {
                    fail(new GatunException(frame.text()));
                } else {
                    failBecauseOf(frame.number, frame.text());
                }
            }
            default -> throw frame.unexpected();
        }
    }

    private void start(Frame frame) throws IOException {
        if (wire.leavesHost()) {
            localAddress = wire.localAddress();
        } else if (frame.part(1).length > 0) {
            // On the hub's host, our own connection says nothing about what other hosts can reach.
            localAddress = InetAddress.getByAddress(frame.part(1));
        }
        byte[] jobSecret = Secrets.keyedHash(key.bytes(), frame.part(0));
        if (host instanceof Host.Launcher || size <= Tree.WITNESS + 1) {
            // A launcher is no rank: it may serve them all, and no rank's pause stops it.
            relay.expectNoMoreChildren();
            if (Tree.hasParent(rank)) {
                relay.followHub();
            }
        } else {
            sideLinks = new SideLinks(rank, size, JobKey.of(jobSecret, "side"), selector, linkTimeout, relay, witness);
            sideLinks.open(localAddress().orElse(InetAddress.getLoopbackAddress()), wire);
        }
        secret = jobSecret;
        decided.countDown();
    }

    private void failBecauseOf(int culprit, String reason) {
        if (culprit == rank) {
            endExchanges(new PeerFailedException(rank, reason));
        } else {
            fail(new PeerFailedException(culprit, reason));
        }
    }

    private void finishExchange(Frame frame) throws ProtocolException {
        if (frame.parts.size() != size) {
            throw frame.unexpected();
        }
        CompletableFuture<List<byte[]>> oldest;
        synchronized (this) {
            oldest = exchanges.poll();
        }
        if (oldest != null) {
            oldest.complete(frame.parts);
        }
    }

    private void notice(Frame frame, byte[] notice) {
        Listener current;
        synchronized (this) {
            current = listener;
            if (current == null) {
                earlyNotices.add(frame);
                return;
            }
        }
        current.onNotice(frame.number, notice);
    }

    private void fail(GatunException cause) {
        Listener current;
        synchronized (this) {
            if (failure != null || closed) {
                return;
            }
            failure = cause;
            current = listener;
        }
        decided.countDown();
        if (current != null) {
            current.onFailure(cause);
        }
        endExchanges(cause);
    }

    private void endExchanges(GatunException cause) {
        List<CompletableFuture<List<byte[]>>> pending;
        synchronized (this) {
            if (endOfExchanges == null) {
                endOfExchanges = cause;
            }
            pending = List.copyOf(exchanges);
            exchanges.clear();
        }
        for (CompletableFuture<List<byte[]>> exchange : pending) {
            exchange.completeExceptionally(cause);
        }
    }
}
