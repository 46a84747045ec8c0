package dev.gatun.transport.tcp;

import dev.gatun.transport.Settings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Makes a channel's sockets safe to close. A byte that reaches a closed socket draws a reset, which discards all that
 * the kernel had yet to deliver. So we end our stream and wait for the peer to end its own, which it does once it has
 * read ours to the end.
 */
final class Parting {
    /** A peer that is polling or closing answers sooner; any other is asked through its switchboard. */
    private static final Duration PROMPT = Duration.ofMillis(10);

    private static final long TURN_MILLIS = 5;

    private final TcpDevice device;
    private final Selector selector;
    private final ByteBuffer discard;
    private final Set<Connection> open = new HashSet<>();

    Parting(TcpDevice device, Selector selector, ByteBuffer discard) {
        this.device = device;
        this.selector = selector;
        this.discard = discard;
    }

    void await(List<Connection> connections) {
        selector.keys().stream().filter(SelectionKey::isValid).forEach(key -> key.interestOps(0));
        Duration timeout = device.member.settings().get(Settings.CLOSE_TIMEOUT);
        boolean interrupted = Thread.interrupted();
        try {
            for (Connection connection : connections) {
                SocketChannel socket = connection.socket();
                // With bytes still queued the stream is cut short anyway, and the channel has said so.
                if (socket != null && socket.isOpen() && connection.writer.isFlushed()) {
                    Sockets.endOutput(socket);
                    socket.register(selector, SelectionKey.OP_READ, connection);
                    open.add(connection);
                }
            }
            drainFor(PROMPT);
            if (isWorthWaiting()) {
                open.forEach(device.switchboard::announceClosing);
                drainFor(timeout);
            }
            if (isWorthWaiting()) {
                warn(timeout);
            }
        } catch (IOException e) {
            Sockets.LOG.log(System.Logger.Level.WARNING, "tcp could not wait for its last messages to arrive", e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private boolean isWorthWaiting() {
        open.removeIf(connection -> connection.failure() != null);
        return !open.isEmpty() && !device.member.hasFailed();
    }

    private void drainFor(Duration time) throws IOException {
        long start = System.nanoTime();
        while (isWorthWaiting() && System.nanoTime() - start < time.toNanos()) {
            selector.select(this::drain, TURN_MILLIS);
        }
    }

    private void drain(SelectionKey key) {
        try {
            if (((SocketChannel) key.channel()).read(discard.clear()) >= 0) {
                return;
            }
        } catch (IOException _) {
            // The peer is gone, and wants nothing more.
        }
        key.cancel();
        open.remove((Connection) key.attachment());
    }

    private void warn(Duration timeout) {
        List<Integer> ranks = open.stream().map(each -> each.jobRank).sorted().toList();
        Sockets.LOG.log(
                System.Logger.Level.WARNING,
                "ranks " + ranks + " did not confirm the last messages of rank " + device.member.rank() + " within "
                        + timeout.toMillis() + " ms; if they were only paused, raise "
                        + Settings.CLOSE_TIMEOUT.variable());
    }
}
