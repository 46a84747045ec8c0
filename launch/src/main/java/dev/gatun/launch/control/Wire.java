package dev.gatun.launch.control;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Frames over an authenticated connection, never blocking. Any thread sends; the selector's thread receives. */
final class Wire {
    static final String DIED = "died, or exited without closing its Communicator";

    /** The JDK copies all that remains of a heap buffer on every write, however little the socket takes. */
    private static final int MAX_WRITE_BYTES = 256 << 10;

    private final SocketChannel channel;
    private final SelectionKey key;
    private final FrameReader reader;
    private final Queue<ByteBuffer> unsent = new ArrayDeque<>();

    Wire(SocketChannel channel, Selector selector, int maxIncomingBytes) throws IOException {
        this.channel = channel;
        this.reader = new FrameReader(channel, maxIncomingBytes);
        channel.configureBlocking(false);
        this.key = channel.register(selector, SelectionKey.OP_READ);
    }

    void attach(Object owner) {
        key.attach(owner);
    }

    InetAddress localAddress() {
        return channel.socket().getLocalAddress();
    }

    /** {@return whether the other end is on another host, so that its kernel cannot be relied on to report its death} */
    boolean leavesHost() {
        InetAddress remote = channel.socket().getInetAddress();
        return !remote.isLoopbackAddress() && !remote.equals(localAddress());
    }

    /** {@return whether the other end fell silent, as opposed to closing or resetting the connection} */
    static boolean isCut(IOException cause) {
        // The JDK gives both the same class, but words a reset itself, in any locale.
        return !(cause instanceof EOFException || cause instanceof ProtocolException)
                && !String.valueOf(cause.getMessage()).startsWith("Connection reset");
    }

    /** {@return words to follow "rank 3 " for a rank whose connection ended so} */
    static String describeLoss(IOException cause) {
        if (cause instanceof ProtocolException) {
            return "broke the control protocol: " + cause.getMessage();
        }
        return isCut(cause) ? "cannot be reached: its host or the link is down (" + cause.getMessage() + ")" : DIED;
    }

    /** Queues an encoded frame, which several wires may share. */
    synchronized void send(ByteBuffer frame) {
        unsent.add(frame.duplicate());
        flush();
    }

    synchronized void flush() {
        try {
            for (ByteBuffer next; (next = unsent.peek()) != null; ) {
                int written = channel.write(next.slice(next.position(), Math.min(next.remaining(), MAX_WRITE_BYTES)));
                if (written == 0) {
                    key.interestOpsOr(SelectionKey.OP_WRITE);
                    key.selector().wakeup();
                    return;
                }
                if (!next.position(next.position() + written).hasRemaining()) {
                    unsent.remove();
                }
            }
            key.interestOps(SelectionKey.OP_READ);
        } catch (IOException | CancelledKeyException _) {
            // receive() reports the broken connection, after the frames that came before the break.
            unsent.clear();
        }
    }

    @Nullable
    Frame receive() throws IOException {
        return reader.next();
    }

    void close() {
        closeQuietly(channel);
    }

    /** Closes a selector and every channel that it watches. */
    static void closeAll(Selector selector) {
        for (SelectionKey key : selector.keys()) {
            closeQuietly(key.channel());
        }
        closeQuietly(selector);
    }

    static void closeQuietly(Closeable resource) {
        try {
            resource.close();
        } catch (IOException _) {
            // The descriptor is released all the same.
        }
    }
}
