package dev.gatun.transport.ugni;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A transport's state for one rank. It holds nothing on the device until it is first used. */
final class Peer {
    /** How far our greeting to the peer has got. */
    enum Greeting {
        UNWANTED,
        WANTED,
        POSTED,
        DELIVERED
    }

    final int rank;
    final int jobRank;
    final Card card;

    @Nullable
    MemorySegment endpoint;

    /** Where its messages to us arrive. */
    Mailboxes.@Nullable Mailbox mailbox;

    /** The bytes of that mailbox, once it is linked. */
    MemorySegment inbox = MemorySegment.NULL;

    Greeting greeting = Greeting.UNWANTED;

    /** Whether its greeting has come, so that the endpoint knows both mailboxes. */
    boolean linked;

    /** Whether a send found no credit. Credits are only noticed by reading the mailbox. */
    boolean starved;

    /** Whether it is queued for the next poll. */
    boolean due;

    /** Why it cannot be reached, once that is so. */
    @Nullable
    String failure;

    boolean failureReported;

    Peer(int rank, int jobRank, Card card) {
        this.rank = rank;
        this.jobRank = jobRank;
        this.card = card;
    }

    /** A message may go only once the peer is sure to learn where it came from. */
    boolean isOpen() {
        return linked && greeting == Greeting.DELIVERED;
    }
}
