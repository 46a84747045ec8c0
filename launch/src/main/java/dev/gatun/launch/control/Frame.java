package dev.gatun.launch.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gatun.transport.GatunException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * One control message: a type, a number whose meaning the type gives, and a list of byte strings. Immutable.
 *
 * <pre>length of the rest (4) | type (1) | number (4) | { length (4) | bytes }...</pre>
 */
final class Frame {
    enum Type {
        /** To the hub: the job's size; the join time-out in milliseconds. Also opens a link to the witness. */
        HELLO,
        /** To the hub: a rank's part of the next exchange. */
        CONTRIBUTE,
        /** To the hub: the ranks to tell, as {@link RankRanges#encode}d; the notice. */
        TELL,
        /** To the hub: the reason. */
        ABORT,
        /** The last frame of a rank that closes. */
        LEAVE,
        /** To the hub: how many frames of the feed a rank has had from its parent. */
        HEARD,
        /** To the hub: the same, from a rank that has no parent any more. */
        ORPHANED,
        /** Through the hub: a rank that others call; its address; its port. */
        OFFER,
        /** All ranks have joined: the job's nonce; the hub's address as other hosts reached it, or nothing. */
        START,
        /** In the feed: every rank's part of an exchange. */
        GATHERED,
        /** In the feed: the rank that left, so that no further exchange can finish. */
        DESERTED,
        /** In the feed: the sender of a {@link #TELL} for many ranks, and its parts. */
        BULLETIN,
        /** The sender; the notice. */
        NOTICE,
        /** The lost rank, or {@link #NO_RANK}; the reason. */
        FAILED
    }

    interface Handler {
        void receive(Frame frame) throws IOException;
    }

    static final int NO_RANK = -1;
    static final int MAX_BYTES_TO_HUB = 16 << 20;
    static final int MAX_BYTES_TO_RANK = 1 << 30;
    static final int HEADER_BYTES = 1 + Integer.BYTES;

    private static final List<Type> TYPES = List.of(Type.values());

    final Type type;
    final int number;
    final List<byte[]> parts;

    Frame(Type type, int number, List<byte[]> parts) {
        this.type = type;
        this.number = number;
        this.parts = parts;
    }

    static Frame of(Type type, int number, byte[]... parts) {
        return new Frame(type, number, List.of(parts));
    }

    static Frame of(Type type, int number, String text) {
        return of(type, number, text.getBytes(UTF_8));
    }

    byte[] part(int index) throws ProtocolException {
        if (index >= parts.size()) {
            throw new ProtocolException("a " + type + " frame is too short");
        }
        return parts.get(index);
    }

    String text() throws ProtocolException {
        return new String(part(0), UTF_8);
    }

    ProtocolException unexpected() {
        return new ProtocolException("a " + type + " frame was not expected");
    }

    /** {@return the frame with its length in front, ready to be written} */
    ByteBuffer encode(int maxBytes) {
        long length = HEADER_BYTES;
        for (byte[] part : parts) {
            length += Integer.BYTES + (long) part.length;
        }
        if (length > maxBytes) {
            throw new GatunException("a control message of " + length + " bytes exceeds the limit of " + maxBytes);
        }
        ByteBuffer bytes = ByteBuffer.allocate(Integer.BYTES + (int) length);
        bytes.putInt((int) length).put((byte) TYPES.indexOf(type)).putInt(number);
        for (byte[] part : parts) {
            bytes.putInt(part.length).put(part);
        }
        return bytes.flip();
    }

    /** Reads what follows a frame's length, which is at least {@link #HEADER_BYTES}. */
    static Frame decode(ByteBuffer bytes) throws ProtocolException {
        int type = Byte.toUnsignedInt(bytes.get());
        if (type >= TYPES.size()) {
            throw new ProtocolException("unknown frame type " + type);
        }
        int number = bytes.getInt();
        List<byte[]> parts = new ArrayList<>();
        while (bytes.hasRemaining()) {
            int length = bytes.remaining() < Integer.BYTES ? -1 : bytes.getInt();
            if (length < 0 || length > bytes.remaining()) {
                throw new ProtocolException("a frame's part overruns the frame");
            }
            byte[] part = new byte[length];
            bytes.get(part);
            parts.add(part);
        }
        return new Frame(TYPES.get(type), number, List.copyOf(parts));
    }
}
