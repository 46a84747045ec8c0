package dev.gatun.transport.verbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.spi.Limits;
import dev.gatun.transport.spi.Receiver;
import dev.gatun.transport.spi.Registration;
import dev.gatun.transport.spi.Transfer;
import dev.gatun.transport.spi.Transport;
import dev.gatun.transport.verbs.Buffers.Buffer;
import dev.gatun.transport.verbs.Peer.Stage;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One channel's transport: finds each peer's connection, and hands out what the completion queue brings. */
final class VerbsTransport implements Transport {
    /** The switchboard does not wake us when a connection is made. */
    private static final long DIALLING_SLEEP_NANOS = Duration.ofMillis(1).toNanos();

    private final Adapter adapter;
    private final Receiver receiver;
    private final Teardown teardown = new Teardown();
    private final Queues queues;
    private final CompletionQueue completions;
    private final Dialler dialler;
    private final Sender sender;
    private final ReceiveChain reposts;
    private final @Nullable Connection[] connections;
    private final ArrayDeque<Peer> draining = new ArrayDeque<>();

    /** For each completion of a batch, the connection that is due a credit for it. */
    private final @Nullable Connection[] creditors = new Connection[CompletionQueue.BATCH];

    private Limits limits;
    private boolean dialling;

    VerbsTransport(
            Adapter adapter,
            Switchboard switchboard,
            Limits limits,
            int rank,
            int size,
            int reached,
            Receiver receiver) {
        this.adapter = adapter;
        this.limits = limits;
        this.receiver = receiver;
        connections = new Connection[size];
        Arena arena = Arena.ofShared();
        teardown.add(arena::close);
        try {
            queues = new Queues(adapter, reached, arena, teardown);
            dialler = new Dialler(switchboard, queues, adapter.settings.get(VerbsSettings.CONNECT_TIMEOUT), rank, size);
        } catch (RuntimeException e) {
            throw teardown.after(e);
        }
        teardown.add(dialler::halt);
        completions = queues.completions;
        sender = new Sender(adapter, dialler, queues.buffers, rank, arena);
        reposts = new ReceiveChain(adapter, queues.shared, arena);
    }

    @Override
    public Limits limits() {
        return limits;
    }

    @Override
    public byte[] address() {
        return dialler.address();
    }

    @Override
    public void connect(int peer, int jobRank, byte[] address) {
        Address theirs = dialler.introduce(peer, jobRank, address);
        limits = VerbsDevice.limits(
                limits.maxInlineBytes(),
                Math.min(limits.maxTransferBytes(), theirs.maxTransferBytes()),
                limits.atomics() != Limits.Atomics.NONE && theirs.atomics(),
                limits.maxRegistrations());
    }

    @Override
    public boolean trySend(
            int peer, int kind, long word0, long word1, long word2, MemorySegment payload, long offset, int length) {
        Connection connection = connections[peer];
        if (connection != null && !connection.down) {
            return sender.trySend(connection, kind, word0, word1, word2, payload, offset, length);
        }
        return switch (dial(peer)) {
            case CONNECTED -> trySend(peer, kind, word0, word1, word2, payload, offset, length);
            case DOWN -> true;
            case UNUSED, CALLING, READY -> false;
        };
    }

    @Override
    public boolean tryPost(Transfer transfer) {
        Connection connection = connections[transfer.peer()];
        if (connection != null && !connection.down) {
            return sender.tryPost(connection, transfer);
        }
        return switch (dial(transfer.peer())) {
            case CONNECTED -> tryPost(transfer);
            case DOWN -> {
                transfer.fail(dialler.peer(transfer.peer()).unreachable());
                yield true;
            }
            case UNUSED, CALLING, READY -> false;
        };
    }

    private Stage dial(int peer) {
        Stage stage = dialler.dial(peer);
        if (stage == Stage.CONNECTED) {
            adopt(peer);
        } else if (stage != Stage.DOWN) {
            dialling = true;
        }
        return stage;
    }

    private @Nullable Connection adopt(int rank) {
        Peer peer = dialler.adopt(rank);
        if (peer != null) {
            Connection connection = new Connection(peer);
            connection.down = draining.contains(peer);
            connections[rank] = connection;
        }
        return connections[rank];
    }

    @Override
    public Registration register(MemorySegment memory) {
        return adapter.register(memory, adapter.remoteAccess());
    }

    @Override
    public int poll() {
        dialler.checkHealthy();
        sender.submit();
        for (Peer lost = dialler.nextLost(); lost != null; lost = dialler.nextLost()) {
            startDraining(lost);
        }
        int count = completions.poll();
        if (count > 0) {
            handleBatch(count);
        }
        return draining.isEmpty() || count == CompletionQueue.BATCH ? count : count + finishDraining();
    }

    private void handleBatch(int count) {
        sender.setHolding(true);
        for (int i = 0; i < count; i++) {
            long id = completions.id(i);
            creditors[i] = null;
            if (id < 0) {
                received(i, queues.buffers.get((int) ~id));
            } else {
                sent(i, Objects.requireNonNull(connections[Connection.rankOf(id)]), (int) id);
            }
        }
        sender.setHolding(false);
        sender.submit();
        // A credit promises a posted buffer.
        reposts.post();
        for (int i = 0; i < count; i++) {
            Connection creditor = creditors[i];
            if (creditor != null) {
                creditor.owed++;
                sender.returnCredits(creditor, queues.window);
            }
        }
    }

    private void sent(int index, Connection connection, int number) {
        if (completions.succeeded(index)) {
            if (!connection.failed) {
                sender.retire(connection, number + 1);
                sender.returnCredits(connection, queues.window);
            }
        } else if (!connection.failed) {
            connection.failed = true;
            // A flush says nothing of earlier requests; any other error says that they succeeded.
            if (!completions.wasFlushed(index)) {
                sender.retire(connection, number);
            }
            dialler.lose(connection.peer, completions.describeFailure(index, Sender.describe(connection, number)));
        }
    }

    private void received(int index, Buffer buffer) {
        if (!completions.succeeded(index)) {
            dialler.onReceiveFailed(completions.queuePair(index), completions.describeFailure(index, "a receive"));
            if (queues.shared) {
                reposts.add(buffer);
            }
            return;
        }
        MemorySegment message = buffer.memory();
        Connection from = senderOf(index, message);
        int kind = message.get(JAVA_SHORT, Message.KIND);
        from.credits += message.get(JAVA_SHORT, Message.CREDITS);
        if (kind != Message.CREDITS_ONLY) {
            receiver.onMessage(
                    from.rank,
                    kind,
                    message.get(JAVA_LONG, Message.WORD0),
                    message.get(JAVA_LONG, Message.WORD1),
                    message.get(JAVA_LONG, Message.WORD2),
                    message,
                    Message.HEADER_BYTES,
                    completions.length(index) - Message.HEADER_BYTES);
            creditors[index] = from;
            repost(buffer, from);
        } else {
            // Its buffer goes back before its credits can be spent, for they earn the next such message.
            repost(buffer, from);
            reposts.post();
        }
    }

    private void repost(Buffer buffer, Connection from) {
        if (queues.shared || !from.down) {
            reposts.add(buffer);
        }
    }

    private Connection senderOf(int index, MemorySegment message) {
        int rank = message.get(JAVA_INT, Message.RANK);
        if (rank >= 0 && rank < connections.length && completions.length(index) >= Message.HEADER_BYTES) {
            Connection known = connections[rank];
            Connection from = known != null ? known : adopt(rank);
            if (from != null && from.queuePairNumber == completions.queuePair(index)) {
                return from;
            }
        }
        throw new GatunException("a malformed message came over " + adapter.port + "; run one release on every rank");
    }

    /** Stops a queue pair, but keeps it until what it has completed is handed out: destroying it may discard that. */
    private void startDraining(Peer peer) {
        Connection connection = connections[peer.end.rank()];
        if (connection != null) {
            connection.down = true;
        }
        if (peer.queuePair != null) {
            peer.queuePair.stop();
        }
        draining.add(peer);
    }

    private int finishDraining() {
        int count = draining.size();
        for (Peer peer = draining.poll(); peer != null; peer = draining.poll()) {
            dialler.disconnect(peer);
            Connection connection = connections[peer.end.rank()];
            if (connection != null) {
                connection.failed = true;
                sender.abandon(connection);
            }
            receiver.onLinkDown(peer.end.rank(), peer.reason);
        }
        return count;
    }

    @Override
    public void sleep(long nanos) {
        sender.submit();
        if (!dialler.hasLost()) {
            completions.sleep(dialling ? Math.min(nanos, DIALLING_SLEEP_NANOS) : nanos, false);
        }
        dialling = false;
    }

    @Override
    public boolean isFlushed() {
        return sender.isFlushed();
    }

    @Override
    public boolean isConnected(int peer) {
        return dialler.stageOf(peer) == Stage.CONNECTED;
    }

    @Override
    public void halt() {
        dialler.halt();
    }

    @Override
    public void close() {
        teardown.close();
    }
}
