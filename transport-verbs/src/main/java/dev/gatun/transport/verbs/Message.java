package dev.gatun.transport.verbs;

/**
 * The layout of a message, in native byte order. Its length is the receive's.
 *
 * <pre>
 *   0      4      6         8       16      24      32
 *   | rank | kind | credits | word0 | word1 | word2 | payload
 * </pre>
 *
 * Credits are receive buffers that the sender has made free again for the receiver's messages.
 */
final class Message {
    static final long RANK = 0;
    static final long KIND = 4;
    static final long CREDITS = 6;
    static final long WORD0 = 8;
    static final long WORD1 = 16;
    static final long WORD2 = 24;
    static final int HEADER_BYTES = 32;

    static final int MAX_PAYLOAD_BYTES = 8192;

    /** Whole cache lines. */
    static final int BUFFER_BYTES = MAX_PAYLOAD_BYTES + 2 * HEADER_BYTES;

    /** The kind of a message that only returns credits, and takes none. */
    static final int CREDITS_ONLY = -1;

    private Message() {}
}
