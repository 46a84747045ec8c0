package dev.gatun.transport.ugni;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Opens the way for messages on first use. Each side makes a mailbox and puts its whereabouts, a greeting, into its own
 * row of a table in the other's memory. The put raises a remote event, which prompts a side that has not greeted yet
 * to do so. Both may start at once.
 */
final class Greetings {
    private static final int SLAB = 0;
    private static final int OFFSET = 8;
    private static final int KEY0 = 16;
    private static final int KEY1 = 24;
    private static final int SEAL = 32;
    static final int ROW_BYTES = 40;

    private final Peers peers;
    private final Posts posts;
    private final Mailboxes mailboxes;
    private final int ownRank;
    private final MemorySegment table;
    private final MemorySegment row = Arena.ofAuto().allocate(ROW_BYTES, Long.BYTES);

    Greetings(Peers peers, Posts posts, Mailboxes mailboxes, int ownRank, MemorySegment table) {
        this.peers = peers;
        this.posts = posts;
        this.mailboxes = mailboxes;
        this.ownRank = ownRank;
        this.table = table;
    }

    void start(Peer peer) {
        if (peer.greeting == Peer.Greeting.UNWANTED) {
            peer.greeting = Peer.Greeting.WANTED;
            greet(peer);
        }
    }

    /** Takes the peer's greeting if it has come, and posts ours if that is owed. {@return 1 if the former, else 0} */
    int advance(Peer peer) {
        if (peer.greeting == Peer.Greeting.WANTED) {
            greet(peer);
        }
        Mailboxes.Mailbox theirs = peer.linked ? null : read((long) peer.rank * ROW_BYTES);
        if (theirs == null) {
            return 0;
        }
        peer.inbox = mailboxes.link(peers.endpointOf(peer), mailboxFor(peer), theirs);
        peer.linked = true;
        start(peer);
        return 1;
    }

    private Mailboxes.Mailbox mailboxFor(Peer peer) {
        if (peer.mailbox == null) {
            peer.mailbox = mailboxes.take();
        }
        return peer.mailbox;
    }

    private void greet(Peer peer) {
        Mailboxes.Mailbox ours = mailboxFor(peer);
        row.set(JAVA_LONG, SLAB, ours.slab());
        row.set(JAVA_LONG, OFFSET, ours.offset());
        row.set(JAVA_LONG, KEY0, ours.key0());
        row.set(JAVA_LONG, KEY1, ours.key1());
        row.set(JAVA_LONG, SEAL, seal(ours));
        peer.greeting = Peer.Greeting.POSTED;
        if (!posts.tryGreet(peer, row, peer.card.table() + (long) ownRank * ROW_BYTES)) {
            peer.greeting = Peer.Greeting.WANTED;
            peers.markDue(peer);
        }
    }

    private Mailboxes.@Nullable Mailbox read(long at) {
        long seal = table.get(JAVA_LONG, at + SEAL);
        if (seal == 0) {
            return null;
        }
        Mailboxes.Mailbox mailbox = new Mailboxes.Mailbox(
                table.get(JAVA_LONG, at + SLAB),
                table.get(JAVA_LONG, at + OFFSET),
                table.get(JAVA_LONG, at + KEY0),
                table.get(JAVA_LONG, at + KEY1));
        return seal == seal(mailbox) ? mailbox : null;
    }

    /** After an overrun rows are read unprompted, when a put's bytes may have landed in part and in any order. */
    private static long seal(Mailboxes.Mailbox mailbox) {
        return mix(mix(mix(mix(mailbox.slab()) + mailbox.offset()) + mailbox.key0()) + mailbox.key1()) | 1;
    }

    private static long mix(long bits) {
        long product = bits * 0x9E3779B97F4A7C15L;
        return product ^ (product >>> Integer.SIZE);
    }
}
