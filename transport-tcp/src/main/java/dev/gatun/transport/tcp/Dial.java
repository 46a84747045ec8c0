package dev.gatun.transport.tcp;

import dev.gatun.transport.net.Handshake;
import dev.gatun.transport.net.HandshakeException;
import dev.gatun.transport.net.HostAddresses;
import dev.gatun.transport.net.KeepAlive;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds the endpoint at which a rank really is. Each candidate gets a short head start on the next, so one that
 * swallows packets costs little; the first to prove the right job and rank wins.
 */
final class Dial {
    private static final Duration HEAD_START = Duration.ofMillis(200);
    private static final Duration REDIAL_DELAY = Duration.ofMillis(50);

    /** A listener that is flooded, or that tired of waiting while we were paused, hangs up. */
    private static final int REDIALS = 8;

    private final EventLoop loop;
    private final Credentials credentials;
    private final int jobRank;
    private final long purpose;
    private final BiConsumer<SocketChannel, InetSocketAddress> onProven;
    private final Consumer<String> onFailure;
    private final List<EventLoop.Timer> timers = new ArrayList<>();

    private List<Attempt> attempts = List.of();
    private int started;

    Dial(
            EventLoop loop,
            Credentials credentials,
            int jobRank,
            long purpose,
            BiConsumer<SocketChannel, InetSocketAddress> onProven,
            Consumer<String> onFailure) {
        this.loop = loop;
        this.credentials = credentials;
        this.jobRank = jobRank;
        this.purpose = purpose;
        this.onProven = onProven;
        this.onFailure = onFailure;
    }

    void start(List<InetSocketAddress> candidates) {
        // An address that this host has too, such as docker0's, leads back here.
        attempts = candidates.stream()
                .sorted(Comparator.comparing(endpoint -> HostAddresses.isLocal(endpoint.getAddress())))
                .map(Attempt::new)
                .toList();
        startNext();
    }

    private void startNext() {
        if (started == attempts.size()) {
            return;
        }
        int count = ++started;
        after(HEAD_START, () -> {
            if (started == count) {
                startNext();
            }
        });
        attempts.get(count - 1).connect();
    }

    private void after(Duration delay, Runnable action) {
        timers.add(loop.after(delay, action));
    }

    private void end() {
        timers.forEach(loop::cancel);
        attempts.forEach(Attempt::hangUp);
    }

    private void attemptFailed() {
        if (attempts.stream().anyMatch(attempt -> attempt.failure == null)) {
            startNext();
            return;
        }
        end();
        onFailure.accept("none of its addresses leads to it ("
                + attempts.stream()
                        .map(attempt -> Sockets.describe(attempt.endpoint) + ": " + attempt.failure)
                        .collect(Collectors.joining("; "))
                + "); if it is still running, check the firewall, or choose a network with "
                + HostAddresses.NETWORK.variable());
    }

    private final class Attempt {
        private final InetSocketAddress endpoint;
        private @Nullable SocketChannel current;
        private @Nullable String failure;
        private int redials;

        Attempt(InetSocketAddress endpoint) {
            this.endpoint = endpoint;
        }

        void connect() {
            try {
                SocketChannel socket = SocketChannel.open(Sockets.familyOf(endpoint.getAddress()));
                current = socket;
                Sockets.configure(socket, credentials.linkTimeout);
                socket.connect(endpoint);
                after(credentials.linkTimeout, () -> {
                    if (current == socket && !socket.isConnected()) {
                        fail("no answer within " + KeepAlive.LINK_TIMEOUT.variable());
                    }
                });
                finishConnecting(socket);
            } catch (IOException | UnsupportedOperationException e) {
                fail(Sockets.describe(e));
            }
        }

        private void finishConnecting(SocketChannel socket) {
            try {
                if (!socket.finishConnect()) {
                    loop.watch(socket, SelectionKey.OP_CONNECT, () -> finishConnecting(socket));
                    return;
                }
            } catch (IOException e) {
                fail(Sockets.describe(e));
                return;
            }
            after(credentials.handshakeTimeout, () -> {
                if (current == socket) {
                    fail("accepted, but said nothing within " + TcpProvider.HANDSHAKE_TIMEOUT.variable());
                }
            });
            greet(socket, credentials.call(jobRank, purpose));
        }

        private void greet(SocketChannel socket, Handshake handshake) {
            try {
                if (!handshake.advance(socket)) {
                    loop.watch(socket, handshake.interestOps(), () -> greet(socket, handshake));
                    return;
                }
            } catch (IOException e) {
                if (e instanceof HandshakeException || redials++ == REDIALS) {
                    fail(Sockets.describe(e));
                } else {
                    hangUp();
                    after(REDIAL_DELAY, this::connect);
                }
                return;
            }
            current = null;
            end();
            onProven.accept(socket, endpoint);
        }

        private void fail(String reason) {
            hangUp();
            failure = reason;
            attemptFailed();
        }

        private void hangUp() {
            if (current != null) {
                Sockets.close(current);
                current = null;
            }
        }
    }
}
