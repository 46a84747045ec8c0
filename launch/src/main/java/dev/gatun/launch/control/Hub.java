package dev.gatun.launch.control;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.Settings;
import dev.gatun.transport.net.KeepAlive;
import dev.gatun.transport.net.Secrets;
import dev.gatun.transport.spi.Bootstrap;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** The server to which every rank of a job is connected. One thread does all its work, and never blocks on a rank. */
public final class Hub implements AutoCloseable {
    /** What the local launcher adds to the hub's knowledge, and wants of it. Called on the hub's thread. */
    public interface Supervisor {
        /** The rank has closed, aborted or died. */
        default void departed(int rank) {}

        default void aborted(int rank, String reason) {}

        /** {@return words to follow "rank 3 " for a rank whose connection ended without notice} */
        default String describeLoss(int rank) {
            return Wire.DIED;
        }
    }

    private record Connection(Wire wire, int rank, boolean isLifeline) {}

    private record Exit(int rank, boolean failed, String description) {}

    private final int size;
    private final int port;
    private final Duration linkTimeout;
    private final Supervisor supervisor;
    private final Selector selector;
    private final Gate gate;
    private final Roster roster;
    private final @Nullable Wire[] wires;
    private final Queue<Exit> exits = new ConcurrentLinkedQueue<>();
    private final Thread thread = new Thread(this::run, "gatun-hub");
    private final Thread exitGuard = new Thread(this::awaitEnd, "gatun-hub-exit");
    private volatile boolean closing;
    private volatile boolean lingering;

    private boolean started;
    private @Nullable Deadline joinDeadline;
    private Duration joinTimeout = Duration.ZERO;
    private byte[] addressThatOthersReached = new byte[0];

    private Hub(
            ServerSocketChannel listener,
            Selector selector,
            int size,
            JobKey key,
            Settings settings,
            Supervisor supervisor)
            throws IOException {
        this.size = size;
        this.port = listener.socket().getLocalPort();
        this.linkTimeout = settings.get(KeepAlive.LINK_TIMEOUT);
        this.supervisor = supervisor;
        this.selector = selector;
        this.wires = new Wire[size];
        this.roster = new Roster(size, this::send);
        this.gate = new Gate(listener, selector, key, size, new Admission());
        thread.setDaemon(true);
    }

    /** Opens the port. Callers wait there until {@link #start}, and it closes again when all ranks have joined. */
    public static Hub listen(
            InetSocketAddress address, int size, JobKey key, Settings settings, Supervisor supervisor) {
        ServerSocketChannel listener = null;
        try {
            listener = ServerSocketChannel.open();
            listener.bind(address, Gate.backlog(size));
            return new Hub(listener, Selector.open(), size, key, settings, supervisor);
        } catch (IOException e) {
            if (listener != null) {
                Wire.closeQuietly(listener);
            }
            String remedy = address.getPort() == 0 ? "" : "; choose another port in GATUN_RENDEZVOUS";
            throw new GatunException(
                    "cannot listen for the job's ranks on " + Dialer.describe(address) + ": " + e.getMessage() + remedy,
                    e);
        }
    }

    public int port() {
        return port;
    }

    public void start() {
        thread.start();
    }

    /** Reports the end of a rank's process, which the hub cannot see unless the rank is connected. */
    public void rankExited(int rank, boolean failed, String description) {
        exits.add(new Exit(rank, failed, description));
        selector.wakeup();
    }

    /**
     * Returns at once, but keeps serving until the other ranks have left or the job has failed, and holds back the
     * JVM's exit for as long. Without the hub they would no longer learn of a death.
     */
    void closeWhenUnused() {
        lingering = true;
        selector.wakeup();
        try {
            Runtime.getRuntime().addShutdownHook(exitGuard);
        } catch (IllegalStateException _) {
            return; // The JVM is already shutting down.
        }
        if (!selector.isOpen()) {
            removeShutdownHook(exitGuard);
        }
    }

    /** Removes a hook, unless the JVM is already shutting down. */
    public static void removeShutdownHook(Thread hook) {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException _) {
            // It is running, and will end by itself.
        }
    }

    @Override
    public void close() {
        closing = true;
        selector.wakeup();
        if (thread.getState() == Thread.State.NEW) {
            Wire.closeAll(selector);
        }
        awaitEnd();
    }

    private void awaitEnd() {
        try {
            thread.join();
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        try {
            while (!closing && !(lingering && (roster.isEmpty() || roster.hasFailed()))) {
                selector.select(joinDeadline == null ? 0 : joinDeadline.remainingMillis());
                for (SelectionKey ready : selector.selectedKeys()) {
                    serve(ready);
                }
                selector.selectedKeys().clear();
                roster.deliver();
                startIfComplete();
                noteExits();
                checkJoinDeadline();
            }
        } catch (IOException e) {
            roster.fail(
                    Frame.NO_RANK,
                    "the job's hub failed: " + e.getMessage() + "; it needs up to two descriptors a rank (ulimit -n)");
        } finally {
            Wire.closeAll(selector);
            removeShutdownHook(exitGuard);
        }
    }

    private void serve(SelectionKey ready) throws IOException {
        if (!ready.isValid()) {
            return;
        }
        if (!(ready.attachment() instanceof Connection connection)) {
            gate.serve(ready);
            return;
        }
        try {
            connection.wire.flush();
            for (Frame frame; ready.isValid() && (frame = connection.wire.receive()) != null; ) {
                receive(connection, frame);
            }
        } catch (IOException e) {
            connection.wire.close();
            lose(connection, e);
        }
    }

    private void receive(Connection from, Frame frame) throws ProtocolException {
        if (!from.wire.equals(wires[from.rank])) {
            if (frame.type != Frame.Type.HELLO || from.isLifeline) {
                throw frame.unexpected();
            }
            welcome(from, frame);
            return;
        }
        if (frame.type == Frame.Type.LEAVE || frame.type == Frame.Type.ABORT) {
            supervisor.departed(from.rank);
        }
        if (frame.type == Frame.Type.ABORT) {
            supervisor.aborted(from.rank, frame.text());
        }
        roster.receive(from.rank, frame);
        if (frame.type == Frame.Type.LEAVE) {
            from.wire.close();
        }
    }

    private void welcome(Connection from, Frame hello) throws ProtocolException {
        if (hello.part(0).length != Long.BYTES) {
            throw hello.unexpected();
        }
        if (hello.number != size) {
            refuse(from.wire, "rank " + from.rank + " says that the job has " + hello.number + " ranks, not " + size);
            return;
        }
        if (roster.hasArrived(from.rank)) {
            refuse(from.wire, "two processes both say that they are rank " + from.rank);
            return;
        }
        wires[from.rank] = from.wire;
        roster.arrive(from.rank);
        if (joinDeadline == null) {
            joinTimeout =
                    Duration.ofMillis(Math.clamp(ByteBuffer.wrap(hello.part(0)).getLong(), 1, 1L << 42));
            joinDeadline = new Deadline(joinTimeout);
        }
    }

    private void startIfComplete() throws IOException {
        if (!started && roster.isComplete() && !roster.hasFailed()) {
            started = true;
            joinDeadline = null;
            gate.close();
            // The port is free only after a selection, and a rank that has started may want it for its next job.
            selector.selectNow();
            roster.broadcast(Frame.of(
                    Frame.Type.START, Frame.NO_RANK, Secrets.random(Secrets.HASH_BYTES), addressThatOthersReached));
        }
    }

    /** A process with the key but a wrong idea of the job means that the job was started wrongly. */
    private void refuse(Wire wire, String reason) {
        wire.send(Frame.of(Frame.Type.FAILED, Frame.NO_RANK, reason).encode(Frame.MAX_BYTES_TO_RANK));
        if (!started) {
            roster.fail(Frame.NO_RANK, reason);
        }
    }

    private void lose(Connection connection, IOException cause) {
        int rank = connection.rank;
        boolean telling = connection.isLifeline ? Wire.isCut(cause) : connection.wire.equals(wires[rank]);
        if (telling && roster.isPresent(rank)) {
            supervisor.departed(rank);
            boolean ended = !Wire.isCut(cause) && !(cause instanceof ProtocolException);
            roster.lose(rank, ended && !roster.hasFailed() ? supervisor.describeLoss(rank) : Wire.describeLoss(cause));
        }
    }

    private void noteExits() {
        for (Exit exit; (exit = exits.poll()) != null; ) {
            if (!roster.hasArrived(exit.rank)) {
                roster.fail(exit.rank, exit.description + " before it joined the job");
            } else if (exit.failed) {
                roster.fail(exit.rank, exit.description);
            }
        }
    }

    private void checkJoinDeadline() {
        if (joinDeadline != null && joinDeadline.hasPassed()) {
            joinDeadline = null;
            String reason = Deadline.notJoined(RankRanges.describe(roster.missing()), joinTimeout);
            int refused = gate.wrongSecrets();
            roster.fail(Frame.NO_RANK, refused == 0 ? reason : reason + "; " + refused + " called with another secret");
        }
    }

    private void send(int rank, ByteBuffer frame) {
        Wire wire = wires[rank];
        if (wire != null) {
            wire.send(frame);
        }
    }

    private final class Admission implements Gate.Admission {
        @Override
        public void admit(SocketChannel channel, int rank, long purpose) throws IOException {
            Wire wire = new Wire(channel, selector, Frame.MAX_BYTES_TO_HUB);
            if (rank < 0 || rank >= size) {
                refuse(wire, "a process says that it is rank " + rank + ", but the job has " + size + " ranks");
                throw new ProtocolException("no such rank");
            }
            wire.attach(new Connection(wire, rank, purpose == Dialer.LIFELINE));
            if (wire.leavesHost()) {
                KeepAlive.enable(channel, linkTimeout);
                addressThatOthersReached = wire.localAddress().getAddress();
            }
        }

        @Override
        public void refuseVersion(int rank) {
            roster.fail(
                    Frame.NO_RANK,
                    "rank " + rank + " speaks a Gatun protocol version other than " + Bootstrap.PROTOCOL_VERSION
                            + "; run the same release everywhere");
        }
    }
}
