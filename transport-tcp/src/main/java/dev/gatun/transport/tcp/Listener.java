package dev.gatun.transport.tcp;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.net.Handshake;
import dev.gatun.transport.net.HostAddresses;
import dev.gatun.transport.spi.Member;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.function.BiConsumer;

/** Accepts connections, and passes on those that prove the job's secret. Strangers cost a bounded amount. */
final class Listener {
    /** How many strangers may be part way through a handshake, beyond the job's own ranks. */
    static final int MAX_STRANGERS = 128;

    /** A rank that is dropped because it was paused calls again. */
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private static final Duration RETRY = Duration.ofMillis(100);
    private static final int BACKLOG = 4096;

    private final EventLoop loop;
    private final Credentials credentials;
    private final BiConsumer<SocketChannel, Handshake> onProven;
    private final int maxUnproven;
    private final List<InetSocketAddress> endpoints = new ArrayList<>();
    private final SequencedMap<SocketChannel, Long> unprovenSince = new LinkedHashMap<>();
    private boolean sweeping;
    private boolean warned;

    Listener(EventLoop loop, Member member, Credentials credentials, BiConsumer<SocketChannel, Handshake> onProven)
            throws IOException {
        this.loop = loop;
        this.credentials = credentials;
        this.onProven = onProven;
        maxUnproven = MAX_STRANGERS + 2 * member.size();
        IOException refused = null;
        for (InetAddress address : addressesFor(member)) {
            try {
                listenAt(address);
            } catch (IOException e) {
                // An IPv6 address cannot be bound until it has been checked for duplicates.
                refused = e;
            }
        }
        if (refused != null && endpoints.isEmpty()) {
            throw refused;
        }
    }

    private static List<InetAddress> addressesFor(Member member) {
        if (member.isSingleHost()) {
            return List.of(InetAddress.getLoopbackAddress());
        }
        if (member.secret().length == 0) {
            throw new GatunException("the job has no secret, and without one tcp does not listen beyond loopback");
        }
        List<InetAddress> addresses = HostAddresses.candidates(member.settings(), member.localAddress());
        if (addresses.isEmpty()) {
            throw new GatunException("the job spans hosts, but no interface of rank " + member.rank()
                    + "'s host, other than loopback, is up and has an address");
        }
        return addresses;
    }

    private void listenAt(InetAddress address) throws IOException {
        ServerSocketChannel server = ServerSocketChannel.open(Sockets.familyOf(address));
        try {
            server.bind(new InetSocketAddress(address, 0), BACKLOG).configureBlocking(false);
            loop.watch(server, SelectionKey.OP_ACCEPT, () -> accept(server));
            endpoints.add((InetSocketAddress) server.getLocalAddress());
        } catch (IOException e) {
            server.close();
            throw e;
        }
    }

    List<InetSocketAddress> endpoints() {
        return List.copyOf(endpoints);
    }

    private void accept(ServerSocketChannel server) {
        try {
            SocketChannel socket = server.accept();
            if (socket != null) {
                admit(socket);
            }
        } catch (IOException e) {
            if (!warned) {
                warned = true;
                Sockets.LOG.log(System.Logger.Level.WARNING, "tcp cannot accept a connection: " + Sockets.describe(e));
            }
            dropOldest();
            // The connection is still waiting, so trying again at once would spin.
            setAccepting(server, 0);
            loop.after(RETRY, () -> setAccepting(server, SelectionKey.OP_ACCEPT));
        }
    }

    private void setAccepting(ServerSocketChannel server, int ops) {
        try {
            loop.watch(server, ops, () -> accept(server));
        } catch (IOException e) {
            throw Sockets.fault("listen", e);
        }
    }

    private void admit(SocketChannel socket) {
        if (unprovenSince.size() == maxUnproven) {
            dropOldest();
        }
        unprovenSince.put(socket, loop.nowNanos());
        if (!sweeping) {
            sweep();
        }
        try {
            Sockets.configure(socket, credentials.linkTimeout);
            greet(socket, credentials.answer());
        } catch (IOException _) {
            drop(socket);
        }
    }

    private void greet(SocketChannel socket, Handshake handshake) {
        try {
            if (handshake.advance(socket)) {
                unprovenSince.remove(socket);
                onProven.accept(socket, handshake);
            } else {
                loop.watch(socket, handshake.interestOps(), () -> greet(socket, handshake));
            }
        } catch (IOException _) {
            // If the caller is a rank, it reports the reason.
            drop(socket);
        }
    }

    private void sweep() {
        while (!unprovenSince.isEmpty()
                && loop.nowNanos() - unprovenSince.firstEntry().getValue() > PATIENCE.toNanos()) {
            dropOldest();
        }
        sweeping = !unprovenSince.isEmpty();
        if (sweeping) {
            loop.after(Duration.ofSeconds(1), this::sweep);
        }
    }

    private void dropOldest() {
        if (!unprovenSince.isEmpty()) {
            drop(unprovenSince.firstEntry().getKey());
        }
    }

    private void drop(SocketChannel socket) {
        unprovenSince.remove(socket);
        Sockets.close(socket);
    }
}
