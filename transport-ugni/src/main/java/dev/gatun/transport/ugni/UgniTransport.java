package dev.gatun.transport.ugni;

import static dev.gatun.transport.ugni.bindings.Gni.GNI_CqGetEvent;
import static dev.gatun.transport.ugni.bindings.Gni.gni_cq_get_inst_id;
import static dev.gatun.transport.ugni.bindings.Gni.gni_cq_get_type;
import static dev.gatun.transport.ugni.bindings.Gni.gni_cq_overrun;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_CQ_EVENT_TYPE_SMSG;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_RC_ERROR_RESOURCE;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_RC_NOT_DONE;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_RC_TRANSACTION_ERROR;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.spi.Limits;
import dev.gatun.transport.spi.Receiver;
import dev.gatun.transport.spi.Registration;
import dev.gatun.transport.spi.Transfer;
import dev.gatun.transport.spi.Transport;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** The device calls of one channel, on a communication domain of its own. */
final class UgniTransport implements Transport {
    private static final int EVENTS_PER_POLL = 64;

    /** The device ends every operation, well or badly, far sooner than this. */
    private static final long DRAIN_NANOS = Duration.ofSeconds(2).toNanos();

    private static final long DRAIN_NAP_NANOS = 10_000;
    private static final long LONGEST_NAP_NANOS = Duration.ofMillis(2).toNanos();
    private static final int NAPS_PER_SLEEP = 8;

    private final Limits limits;
    private final Domain domain;
    private final Receiver receiver;
    private final Card card;
    private final Peers peers;
    private final Posts posts;
    private final Messages messages;
    private final Greetings greetings;
    private final MemorySegment entryOut;

    private boolean eventsLost;
    private boolean halted;

    UgniTransport(UgniDevice device, Domain domain, int rank, int size, int reached, Receiver receiver) {
        this.domain = domain;
        this.receiver = receiver;
        limits = device.limits(size);
        // One registration serves the posts' scratch space and the table of greetings.
        MemorySegment control = domain.allocate(Posts.SCRATCH_BYTES + (long) size * Greetings.ROW_BYTES);
        Registration registration = domain.registerInbound(control);
        MemorySegment table = control.asSlice(Posts.SCRATCH_BYTES);
        card = new Card(domain.address, domain.instance, table.address(), registration.key0(), registration.key1());
        peers = new Peers(domain, rank, size);
        posts = new Posts(device, domain, peers, control, registration);
        messages = new Messages(domain, peers, receiver, limits.maxSendBytes());
        greetings = new Greetings(peers, posts, new Mailboxes(domain, limits.maxSendBytes(), reached), rank, table);
        entryOut = domain.allocate(Long.BYTES);
    }

    @Override
    public Limits limits() {
        return limits;
    }

    @Override
    public byte[] address() {
        return card.toBytes();
    }

    @Override
    public void connect(int peer, int jobRank, byte[] address) {
        peers.add(new Peer(peer, jobRank, Card.fromBytes(address, jobRank)));
    }

    @Override
    public boolean trySend(
            int rank, int kind, long word0, long word1, long word2, MemorySegment payload, long offset, int length) {
        Peer peer = peers.get(rank);
        if (peer.failure != null) {
            return true;
        }
        if (!peer.isOpen()) {
            greetings.start(peer);
            return false;
        }
        return messages.trySend(peer, kind, word0, word1, word2, payload, offset, length);
    }

    @Override
    public Registration register(MemorySegment memory) {
        return domain.registerData(memory);
    }

    @Override
    public boolean tryPost(Transfer transfer) {
        return posts.tryPost(transfer);
    }

    @Override
    public int poll() {
        int work = takeLocalEvents() + posts.repeatFailed() + takeRemoteEvents();
        for (int count = peers.dueCount(); count > 0; count--) {
            work += attend(peers.takeDue());
        }
        return work;
    }

    /** The library need not write the entry when it reports an error. */
    private int nextEvent(MemorySegment queue) {
        entryOut.set(JAVA_LONG, 0, 0);
        return GNI_CqGetEvent(queue, entryOut);
    }

    private int takeLocalEvents() {
        int count = 0;
        while (count < EVENTS_PER_POLL && takeLocalEvent()) {
            count++;
        }
        return count;
    }

    private boolean takeLocalEvent() {
        int code = nextEvent(domain.localQueue);
        if (code == GNI_RC_NOT_DONE()) {
            return false;
        }
        boolean failed = code == GNI_RC_TRANSACTION_ERROR();
        if (!failed) {
            Codes.check(code, "GNI_CqGetEvent", "completions were lost");
        }
        long entry = entryOut.get(JAVA_LONG, 0);
        if (gni_cq_get_type(entry) == GNI_CQ_EVENT_TYPE_SMSG()) {
            messages.onSent(entry, failed);
        } else if (halted) {
            posts.collect(entry);
        } else {
            posts.onCompleted(entry, failed);
        }
        return true;
    }

    /** An overrun loses events but no messages: once the queue is empty again, every peer is looked at. */
    private int takeRemoteEvents() {
        for (int count = 0; count < EVENTS_PER_POLL; count++) {
            int code = nextEvent(domain.remoteQueue);
            if (code == GNI_RC_NOT_DONE()) {
                if (eventsLost) {
                    eventsLost = false;
                    peers.markAllDue();
                }
                return count;
            }
            long entry = entryOut.get(JAVA_LONG, 0);
            if (code == GNI_RC_ERROR_RESOURCE() || code == GNI_RC_TRANSACTION_ERROR()) {
                eventsLost = true;
                continue;
            }
            Codes.check(code, "GNI_CqGetEvent");
            eventsLost |= gni_cq_overrun(entry) != 0;
            peers.markDue(gni_cq_get_inst_id(entry));
        }
        if (eventsLost) {
            // Busy peers can keep the queue from ever emptying.
            peers.markAllDue();
        }
        return EVENTS_PER_POLL;
    }

    private int attend(Peer peer) {
        int work = peer.isOpen() ? 0 : greetings.advance(peer);
        if (peer.linked) {
            work += messages.receive(peer);
        }
        if (peer.failure != null && !peer.due && !peer.failureReported) {
            peer.failureReported = true;
            receiver.onLinkDown(peer.rank, peer.failure);
            work++;
        }
        return work;
    }

    /**
     * Naps for a small share of the time allowed. No single queue could end the wait: completions and messages come on
     * two, and returned credits on neither.
     */
    @Override
    public void sleep(long nanos) {
        LockSupport.parkNanos(Math.min(nanos / NAPS_PER_SLEEP, LONGEST_NAP_NANOS));
    }

    @Override
    public boolean isFlushed() {
        return messages.isIdle();
    }

    @Override
    public boolean isConnected(int rank) {
        return peers.get(rank).isOpen();
    }

    /** A post cannot be cancelled, so those in flight get a moment to end before the domain is taken from under them. */
    @Override
    public void halt() {
        if (halted) {
            return;
        }
        halted = true;
        long deadline = System.nanoTime() + DRAIN_NANOS;
        try {
            while (!(posts.isIdle() && messages.isIdle()) && System.nanoTime() - deadline < 0) {
                if (!takeLocalEvent()) {
                    LockSupport.parkNanos(DRAIN_NAP_NANOS);
                }
            }
        } catch (GatunException queueBroken) {
            // Nothing more will be reported, and detaching stops the device all the same.
        } finally {
            domain.detach();
        }
    }

    @Override
    public void close() {
        halt();
        domain.close();
    }
}
