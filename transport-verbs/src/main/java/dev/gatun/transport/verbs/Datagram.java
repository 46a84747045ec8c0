package dev.gatun.transport.verbs;

import java.nio.ByteBuffer;

/**
 * One step of making or ending a connection. Any of them may be lost or come twice.
 *
 * @param queuePair the sender's end of the connection
 * @param window how many messages the sender has room for
 */
@SuppressWarnings("EnumOrdinal") // every rank runs the same protocol version
record Datagram(Step step, End from, End to, int jobRank, int queuePair, int sequenceNumber, int window) {
    static final int BYTES = 9 * Integer.BYTES;

    enum Step {
        /** I have a queue pair; tell me of yours. */
        CALL,
        /** Mine is ready to receive from yours; is yours? */
        READY,
        /** Both are. */
        CONFIRM,
        /** Mine is gone. */
        HANG_UP
    }

    /** A transport: its number on its device, and its rank in its channel. */
    record End(int transport, int rank) {}

    void writeTo(ByteBuffer out) {
        out.putInt(step.ordinal())
                .putInt(from.transport)
                .putInt(from.rank)
                .putInt(to.transport)
                .putInt(to.rank);
        out.putInt(jobRank).putInt(queuePair).putInt(sequenceNumber).putInt(window);
    }

    static Datagram readFrom(ByteBuffer in) {
        return new Datagram(
                Step.values()[in.getInt()],
                new End(in.getInt(), in.getInt()),
                new End(in.getInt(), in.getInt()),
                in.getInt(),
                in.getInt(),
                in.getInt(),
                in.getInt());
    }
}
