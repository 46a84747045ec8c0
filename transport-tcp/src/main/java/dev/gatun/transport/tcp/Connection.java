package dev.gatun.transport.tcp;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** One channel's socket to one other rank, from before it exists: what that channel shares with the rank's threads. */
final class Connection implements FrameReader.Source {
    private static final int CHUNK_BYTES = 64 << 10;

    /** Far more than two kernels hold between them, which is all that a closing peer can have left. */
    private static final int MAX_CHUNKS = 2048;

    final int transportId;
    final int jobRank;
    final Address address;
    final FrameWriter writer;

    private final Runnable onChange;
    private @Nullable SocketChannel socket;
    private @Nullable String failure;
    private boolean wanted;
    private boolean sealed;

    private volatile boolean peerIsClosing;
    private @Nullable Queue<ByteBuffer> takenIn;

    /** Calls {@code onChange}, on any thread, when it gets its socket or fails. */
    Connection(int transportId, int jobRank, Address address, FrameWriter writer, Runnable onChange) {
        this.transportId = transportId;
        this.jobRank = jobRank;
        this.address = address;
        this.writer = writer;
        this.onChange = onChange;
    }

    synchronized @Nullable SocketChannel socket() {
        return socket;
    }

    synchronized @Nullable String failure() {
        return failure;
    }

    /** Notes that there is something to send. {@return whether a socket has to be made for it} */
    synchronized boolean want() {
        wanted = true;
        return isVacant();
    }

    synchronized boolean isVacant() {
        return socket == null && failure == null && !sealed;
    }

    /** {@return whether it has taken over {@code proven}} */
    synchronized boolean attach(SocketChannel proven) {
        if (!isVacant()) {
            return false;
        }
        socket = proven;
        writer.attach(proven);
        onChange.run();
        return true;
    }

    /** Accepts no socket from now on. */
    synchronized void seal() {
        sealed = true;
    }

    /** Reports that one attempt at a socket came to nothing, which matters unless another has succeeded. */
    synchronized void failToConnect(String reason) {
        if (socket == null) {
            cut(reason);
        }
    }

    /** Reports that the peer's host is out of reach, which matters if the connection is in use. */
    synchronized void cut(String reason) {
        if (failure == null && (wanted || socket != null)) {
            failure = reason;
            onChange.run();
        }
    }

    @Override
    public synchronized int read(ByteBuffer into) throws IOException {
        ByteBuffer chunk = takenIn == null ? null : takenIn.peek();
        if (takenIn == null || chunk == null) {
            return socket == null ? 0 : socket.read(into);
        }
        int bytes = Math.min(chunk.remaining(), into.remaining());
        into.put(chunk.slice(chunk.position(), bytes));
        if (!chunk.position(chunk.position() + bytes).hasRemaining()) {
            takenIn.remove();
        }
        return bytes;
    }

    /** The peer waits to hear that all it sent is safe, and should not have to wait until this rank polls. */
    void peerIsClosing() {
        peerIsClosing = true;
    }

    /** Does what cannot wait for the channel's thread. {@return whether some of it remains} */
    boolean tend() {
        if (peerIsClosing) {
            takeIn();
        }
        return peerIsClosing || !(writer.isFlushed() || writer.flush());
    }

    /** Reads to the end of the stream, which leaves the socket readable so that the channel's selector finds it. */
    private synchronized void takeIn() {
        if (socket == null) {
            peerIsClosing = isVacant();
            return;
        }
        if (takenIn == null) {
            takenIn = new ArrayDeque<>();
        }
        try {
            ByteBuffer chunk = ByteBuffer.allocate(CHUNK_BYTES);
            for (int bytes; (bytes = socket.read(chunk.clear())) >= 0; ) {
                if (bytes == 0) {
                    return;
                }
                takenIn.add(ByteBuffer.allocate(bytes).put(chunk.flip()).flip());
                if (takenIn.size() >= MAX_CHUNKS) {
                    peerIsClosing = false;
                    return;
                }
            }
        } catch (IOException _) {
            // The channel's thread finds the stream ended, after the bytes that did arrive.
        }
        peerIsClosing = false;
        writer.drop();
        Sockets.endOutput(socket);
    }
}
