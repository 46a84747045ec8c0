package dev.gatun.transport.verbs;

import dev.gatun.transport.spi.Transfer;
import dev.gatun.transport.verbs.Buffers.Buffer;
import org.jspecify.annotations.Nullable;

/**
 * The traffic on one connected queue pair; it belongs to the transport's thread. Requests are numbered as they are
 * posted, and complete in that order. The numbers wrap, so only their differences mean anything.
 */
final class Connection {
    /** Every connection passes the wrap early, so that a mistake there cannot hide. */
    private static final int FIRST_NUMBER = Integer.MAX_VALUE - 50;

    final Peer peer;
    final int rank;
    final long queuePair;
    final int queuePairNumber;
    final int depth;
    final int inlineBytes;

    /** What each request in flight holds, by its {@link #slot}. */
    final @Nullable Transfer[] transfers;

    final @Nullable Buffer[] buffers;

    int posted = FIRST_NUMBER;
    int retired = FIRST_NUMBER;

    /** The requests in flight, counted back from the newest, that come after the last signalled one. */
    int unsignalled;

    /** How many requests, counted from the oldest, must retire for every message to have arrived. */
    int unflushed;

    boolean listedAsUnflushed;
    int transfersInFlight;
    int buffersHeld;

    /** Messages that the peer has room for. */
    int credits;

    /** Messages of the peer's that we have room for again, and have not yet told it of. */
    int owed;

    /** Whether the queue pair has been stopped, and takes no more requests. */
    boolean down;

    /** Whether a request has failed, after which completions tell nothing. */
    boolean failed;

    Connection(Peer peer) {
        this.peer = peer;
        rank = peer.end.rank();
        QueuePair pair = peer.queuePair();
        queuePair = pair.handle;
        queuePairNumber = pair.number;
        depth = pair.depth;
        inlineBytes = pair.inlineBytes;
        credits = peer.window;
        transfers = new Transfer[depth];
        buffers = new Buffer[depth];
    }

    int inFlight() {
        return posted - retired;
    }

    boolean isFull() {
        return inFlight() == depth;
    }

    int slot(int number) {
        return number & (depth - 1);
    }

    /** {@return the id of a request, which is never negative} */
    long id(int number) {
        return (long) rank << Integer.SIZE | Integer.toUnsignedLong(number);
    }

    static int rankOf(long id) {
        return (int) (id >>> Integer.SIZE);
    }
}
