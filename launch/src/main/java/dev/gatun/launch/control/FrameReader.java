package dev.gatun.launch.control;

import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import org.jspecify.annotations.Nullable;

/** Cuts a non-blocking stream into frames. Its memory follows the bytes that arrive, not the length they claim. */
final class FrameReader {
    private static final int FIRST_CAPACITY = 64 << 10;

    private final ReadableByteChannel channel;
    private final int maxBytes;
    private final ByteBuffer length = ByteBuffer.allocate(Integer.BYTES);
    private ByteBuffer body = ByteBuffer.allocate(0);

    FrameReader(ReadableByteChannel channel, int maxBytes) {
        this.channel = channel;
        this.maxBytes = maxBytes;
    }

    /** {@return the next frame, or null until all of it has arrived} */
    @Nullable
    Frame next() throws IOException {
        if (!fill(length)) {
            return null;
        }
        int bytes = length.getInt(0);
        if (bytes < Frame.HEADER_BYTES || bytes > maxBytes) {
            throw new ProtocolException("a frame claims " + bytes + " bytes");
        }
        while (fill(body)) {
            if (body.capacity() == bytes) {
                Frame frame = Frame.decode(body.flip());
                length.clear();
                body = ByteBuffer.allocate(0);
                return frame;
            }
            int capacity = Math.clamp(Math.max(FIRST_CAPACITY, 2L * body.capacity()), 0, bytes);
            body = ByteBuffer.allocate(capacity).put(body.flip());
        }
        return null;
    }

    private boolean fill(ByteBuffer buffer) throws IOException {
        if (buffer.hasRemaining() && channel.read(buffer) < 0) {
            throw new EOFException();
        }
        return !buffer.hasRemaining();
    }
}
