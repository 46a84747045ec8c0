package dev.gatun.testkit;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.transport.Channel;
import dev.gatun.transport.Completion;
import dev.gatun.transport.Job;
import dev.gatun.transport.MessageHandler;
import dev.gatun.transport.Offer;
import dev.gatun.transport.Region;
import dev.gatun.transport.RemoteKey;
import dev.gatun.transport.Span;
import dev.gatun.transport.spi.Limits;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One rank's end of a channel under test, with a mailbox for what arrives. */
final class Rank implements MessageHandler {
    static final int KIND = Channel.KINDS - 1;
    private static final int STALL_LIMIT_SECONDS = 100;

    record Arrival(
            int source,
            long word0,
            long word1,
            long word2,
            MemorySegment payload,
            @Nullable Offer offer) {}

    final Job job;
    final Channel channel;
    final int id;

    /** The next rank round the ring: the other one, if there are two. */
    final int peer;

    final Limits limits;
    private final ArrayDeque<Arrival> mailbox = new ArrayDeque<>();

    Rank(Channel channel) {
        this.channel = channel;
        job = channel.job();
        id = channel.rank();
        peer = (id + 1) % channel.size();
        limits = channel.limits(peer);
        channel.setHandler(KIND, this);
    }

    @Override
    public void onMessage(int source, long word0, long word1, long word2, MemorySegment payload, long at, int length) {
        MemorySegment copy = MemorySegment.ofArray(payload.asSlice(at, length).toArray(JAVA_BYTE));
        mailbox.add(new Arrival(source, word0, word1, word2, copy, null));
    }

    @Override
    public void onOffer(int source, long word0, long word1, long word2, Offer offer) {
        mailbox.add(new Arrival(source, word0, word1, word2, MemorySegment.NULL, offer));
    }

    boolean hasMail() {
        return !mailbox.isEmpty();
    }

    Arrival receive() {
        channel.await(() -> !mailbox.isEmpty());
        return mailbox.remove();
    }

    /** Sends message {@code number}, whose words and bytes all follow from that. */
    void send(int target, long number, int length) {
        MemorySegment payload = MemorySegment.ofArray(TestMemory.pattern(number, length));
        channel.send(target, KIND, number, ~number, length, Span.of(payload));
        payload.fill((byte) 0);
    }

    /** Checks that message {@code number} is the next to arrive. */
    void expect(int source, long number, int length) {
        check(receive(), source, number, length);
    }

    static void check(Arrival arrival, int source, long number, int length) {
        long[] header = {arrival.source, arrival.word0, arrival.word1, arrival.word2, arrival.payload.byteSize()};
        assertThat(header).as("source, words and length").isEqualTo(new long[] {source, number, ~number, length, length
        });
        TestMemory.assertPattern(arrival.payload, number);
    }

    /** Swaps a message between two ranks: the channel works, and they are connected. */
    void greet() {
        send(peer, -1, 1);
        expect(peer, -1, 1);
        channel.flush();
    }

    /** {@return the peer's bytes, in return for ours} Faster than the job's exchange, for two ranks or one. */
    byte[] swap(byte[] mine) {
        Outcome sent = offer(peer, 0, Span.of(MemorySegment.ofArray(mine)));
        Offer offer = expectOffer(0);
        byte[] theirs = new byte[(int) offer.length()];
        accept(offer, Span.of(MemorySegment.ofArray(theirs))).awaitSuccess();
        sent.awaitSuccess();
        return theirs;
    }

    Outcome outcome() {
        return new Outcome(channel);
    }

    Outcome offer(int target, long number, Span bytes) {
        Outcome outcome = outcome();
        offer(target, number, bytes, outcome);
        return outcome;
    }

    void offer(int target, long number, Span bytes, Completion completion) {
        AtomicBoolean sent = new AtomicBoolean();
        channel.await(() -> {
            sent.set(sent.get() || channel.tryOffer(target, KIND, number, ~number, bytes.length(), bytes, completion));
            return sent.get();
        });
    }

    Offer expectOffer(long number) {
        Arrival arrival = receive();
        Offer offer = Objects.requireNonNull(arrival.offer, "a message came in place of an offer");
        assertThat(List.of(arrival.word0, arrival.word1, arrival.word2))
                .containsExactly(number, ~number, offer.length());
        return offer;
    }

    Outcome accept(Offer offer, Span into) {
        Outcome outcome = outcome();
        offer.accept(into, outcome);
        return outcome;
    }

    /** {@return every rank's key, having given them ours} */
    List<RemoteKey> swapKeys(Region mine) {
        return job.allgather(mine.key().toBytes()).stream()
                .map(RemoteKey::fromBytes)
                .toList();
    }

    /** Opens {@code memory} to the others. Returns the key to what the peer has opened. */
    RemoteKey expose(MemorySegment memory) {
        return swapKeys(channel.register(memory)).get(peer);
    }

    /** Waits without polling. */
    static void stallUntil(CountDownLatch released) throws InterruptedException {
        assertThat(released.await(STALL_LIMIT_SECONDS, TimeUnit.SECONDS))
                .as("released in time")
                .isTrue();
    }
}
