package dev.gatun.launch.control;

import dev.gatun.transport.net.Handshake;
import dev.gatun.transport.net.HandshakeException;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.LinkedHashSet;
import java.util.SequencedSet;

/** A listening port. It lets through the connections that prove the key, and no other can hold them up. */
final class Gate {
    interface Admission {
        void admit(SocketChannel channel, int rank, long purpose) throws IOException;

        /** A process that has the key runs another release. */
        default void refuseVersion(int rank) {}
    }

    private static final int ROOM_FOR_STRAYS = 128;

    private final ServerSocketChannel listener;
    private final Selector selector;
    private final JobKey key;
    private final Admission admission;
    private final int maxUnproven;
    private final SequencedSet<SelectionKey> unproven = new LinkedHashSet<>();
    private int wrongSecrets;

    Gate(ServerSocketChannel listener, Selector selector, JobKey key, int size, Admission admission)
            throws IOException {
        this.listener = listener;
        this.selector = selector;
        this.key = key;
        this.admission = admission;
        this.maxUnproven = size + ROOM_FOR_STRAYS;
        listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
    }

    /** {@return room for all ranks to call at once} */
    static int backlog(int size) {
        return Math.max(size, 1024);
    }

    boolean owns(SelectionKey ready) {
        return ready.channel().equals(listener) || unproven.contains(ready);
    }

    /** {@return how many callers spoke Gatun but had another key} */
    int wrongSecrets() {
        return wrongSecrets;
    }

    /** Serves the listener's key, or that of a connection that is not yet admitted. */
    void serve(SelectionKey ready) throws IOException {
        if (ready.attachment() instanceof Handshake handshake) {
            advance(ready, handshake);
        } else {
            accept();
        }
    }

    void close() {
        Wire.closeQuietly(listener);
        while (!unproven.isEmpty()) {
            drop(unproven.getFirst());
        }
    }

    private void accept() throws IOException {
        // Silent callers are never waited for. The oldest makes way; if it was a rank, it calls again.
        if (unproven.size() >= maxUnproven) {
            drop(unproven.getFirst());
        }
        SocketChannel channel;
        try {
            channel = listener.accept();
        } catch (IOException outOfDescriptors) {
            if (unproven.isEmpty()) {
                throw outOfDescriptors;
            }
            drop(unproven.getFirst());
            return;
        }
        if (channel == null) {
            return;
        }
        try {
            if (!key.isSecret()) {
                SocketOwners.requireSameUser(channel);
            }
            channel.socket().setTcpNoDelay(true);
            Handshake handshake = Handshake.answer(key.bytes(), Handshake.ANY_RANK);
            unproven.add(channel.configureBlocking(false).register(selector, handshake.interestOps(), handshake));
        } catch (IOException _) {
            Wire.closeQuietly(channel);
        }
    }

    private void advance(SelectionKey ready, Handshake handshake) {
        SocketChannel channel = (SocketChannel) ready.channel();
        try {
            if (handshake.advance(channel)) {
                unproven.remove(ready);
                admission.admit(channel, handshake.peerRank(), handshake.purpose());
            } else {
                ready.interestOps(handshake.interestOps());
            }
        } catch (HandshakeException refused) {
            if (refused.reason() == HandshakeException.Reason.OTHER_VERSION) {
                admission.refuseVersion(handshake.peerRank());
            } else if (refused.reason() == HandshakeException.Reason.WRONG_SECRET) {
                wrongSecrets++;
            }
            drop(ready);
        } catch (IOException _) {
            drop(ready);
        }
    }

    private void drop(SelectionKey connection) {
        unproven.remove(connection);
        Wire.closeQuietly(connection.channel());
    }
}
