package dev.gatun.transport.tcp;

import dev.gatun.transport.net.Handshake;
import dev.gatun.transport.spi.Member;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Gives connections their sockets, on a thread of its own so that neither side has to be polling. Thread-safe.
 *
 * <p>Between hosts, the first socket to a rank finds the address that reaches it and then stays idle as a <i>watch</i>.
 * The kernel probes only idle sockets, so this is what notices a cut link while data is in flight, without mistaking a
 * peer that is paused or not reading for a dead one.
 *
 * <p>Both ranks may call at once. The lower rank keeps the first socket to be proven and says so in one byte.
 */
final class Switchboard {
    // The high half of a handshake's purpose. The low half is the called rank's transport id.
    private static final int WATCH = 1;
    private static final int DATA = 2;
    private static final int CLOSING = 3;

    private static final byte KEEP = 'K';
    private static final byte SPARE = 'S';

    private record Key(int transportId, int jobRank) {}

    private final Credentials credentials;
    private final Caretaker caretaker;
    private final boolean singleHost;
    private final EventLoop loop;
    private final List<InetSocketAddress> endpoints;
    private final Map<Key, Connection> connections = new ConcurrentHashMap<>();

    // By job rank, and only for the loop's thread.
    private final Map<Integer, InetSocketAddress> reached = new HashMap<>();
    private final Map<Integer, List<Connection>> awaitingWatch = new HashMap<>();

    Switchboard(Member member, Caretaker caretaker) {
        this.caretaker = caretaker;
        credentials = new Credentials(member);
        singleHost = member.isSingleHost();
        try {
            loop = new EventLoop();
            try {
                endpoints = new Listener(loop, member, credentials, this::answer).endpoints();
            } catch (IOException | RuntimeException e) {
                loop.close();
                throw e;
            }
        } catch (IOException e) {
            throw Sockets.fault("listen", e);
        }
        loop.start();
    }

    List<InetSocketAddress> endpoints() {
        return endpoints;
    }

    /** Lets the peer of {@code connection} call it. */
    void add(Connection connection) {
        connections.put(new Key(connection.transportId, connection.jobRank), connection);
    }

    /** Forgets a connection that has been sealed. */
    void remove(Connection connection) {
        connections.remove(new Key(connection.transportId, connection.jobRank));
        if (connection.socket() != null) {
            // On the loop's thread, which may be just about to add it.
            loop.post(() -> caretaker.remove(connection));
        }
    }

    /** Sees to it that {@code connection} gets a socket or fails. */
    void connect(Connection connection) {
        loop.post(() -> findAndCall(connection));
    }

    /** Asks the peer to take in all that {@code connection} has sent, and to end its own stream. */
    void announceClosing(Connection connection) {
        loop.post(() -> dial(connection, CLOSING, (socket, _) -> Sockets.close(socket), _ -> {}));
    }

    void checkHealthy() {
        loop.checkHealthy();
    }

    void close() {
        loop.close();
    }

    private void findAndCall(Connection connection) {
        int jobRank = connection.jobRank;
        if (singleHost || reached.containsKey(jobRank)) {
            call(connection);
            return;
        }
        List<Connection> waiting = awaitingWatch.computeIfAbsent(jobRank, _ -> new ArrayList<>());
        waiting.add(connection);
        if (waiting.size() > 1) {
            return;
        }
        dial(
                connection,
                WATCH,
                (socket, endpoint) -> {
                    awaitingWatch.remove(jobRank);
                    reached.put(jobRank, endpoint);
                    watch(socket, jobRank);
                    waiting.forEach(this::call);
                },
                reason -> {
                    awaitingWatch.remove(jobRank);
                    waiting.forEach(each -> each.failToConnect(reason));
                });
    }

    private void call(Connection connection) {
        if (connection.isVacant()) {
            dial(connection, DATA, (socket, _) -> agreeOn(socket, connection), connection::failToConnect);
        }
    }

    private void dial(
            Connection connection,
            int purpose,
            BiConsumer<SocketChannel, InetSocketAddress> onProven,
            Consumer<String> onFailure) {
        long word = ((long) purpose << Integer.SIZE) | Integer.toUnsignedLong(connection.address.transportId());
        InetSocketAddress known = reached.get(connection.jobRank);
        new Dial(loop, credentials, connection.jobRank, word, onProven, onFailure)
                .start(known != null ? List.of(known) : connection.address.endpoints());
    }

    private void answer(SocketChannel socket, Handshake handshake) {
        int purpose = (int) (handshake.purpose() >>> Integer.SIZE);
        Connection connection = connections.get(new Key((int) handshake.purpose(), handshake.peerRank()));
        if (purpose == WATCH) {
            watch(socket, handshake.peerRank());
        } else if (purpose == DATA && connection != null) {
            agreeOn(socket, connection);
        } else {
            if (purpose == CLOSING && connection != null) {
                connection.peerIsClosing();
                caretaker.call();
            }
            Sockets.close(socket);
        }
    }

    private void agreeOn(SocketChannel socket, Connection connection) {
        try {
            ByteBuffer verdict = ByteBuffer.allocate(1);
            if (credentials.rank < connection.jobRank) {
                socket.write(verdict.put(0, connection.socket() == null ? KEEP : SPARE));
            } else if (socket.read(verdict) == 0) {
                loop.watch(socket, SelectionKey.OP_READ, () -> agreeOn(socket, connection));
                return;
            }
            if (verdict.get(0) == KEEP && connection.attach(socket)) {
                loop.release(socket);
                caretaker.add(connection);
                caretaker.call();
                return;
            }
            if (verdict.get(0) != SPARE) {
                connection.failToConnect("it has closed the channel");
            }
        } catch (IOException e) {
            connection.failToConnect(Sockets.describe(e));
        }
        Sockets.close(socket);
    }

    private void watch(SocketChannel socket, int jobRank) {
        try {
            if (socket.read(ByteBuffer.allocate(1)) == 0) {
                loop.watch(socket, SelectionKey.OP_READ, () -> watch(socket, jobRank));
                return;
            }
            // The peer has ended, which each data socket learns in its own time, after its last bytes.
        } catch (IOException e) {
            reached.remove(jobRank);
            String reason = Sockets.describeLoss(e);
            connections.values().stream()
                    .filter(each -> each.jobRank == jobRank)
                    .forEach(each -> each.cut(reason));
        }
        Sockets.close(socket);
    }
}
