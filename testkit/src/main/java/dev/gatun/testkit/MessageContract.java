package dev.gatun.testkit;

import static dev.gatun.testkit.Rank.KIND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gatun.transport.Channel;
import dev.gatun.transport.Offer;
import dev.gatun.transport.PathCounters;
import dev.gatun.transport.Span;
import dev.gatun.transport.spi.Limits;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Active messages, and the order of offers among them. */
interface MessageContract extends ContractPart {
    /** {@return every small length, and each limit and power of two with its neighbours} */
    private static int[] thresholds(Limits limits) {
        IntStream edges = IntStream.concat(
                IntStream.of(limits.maxInlineBytes(), limits.eagerBytes(), limits.maxSendBytes()),
                IntStream.rangeClosed(7, 24).map(shift -> 1 << shift));
        return IntStream.concat(IntStream.range(0, 130), edges.flatMap(edge -> IntStream.of(edge - 1, edge, edge + 1)))
                .filter(length -> length >= 0 && length <= limits.maxSendBytes())
                .toArray();
    }

    private static void swapThresholds(Rank rank) {
        int[] lengths = thresholds(rank.limits);
        for (int i = 0; i < lengths.length; i++) {
            rank.send(rank.peer, i, lengths[i]);
        }
        for (int i = 0; i < lengths.length; i++) {
            rank.expect(rank.peer, i, lengths[i]);
        }
        long inline = IntStream.of(lengths)
                .filter(length -> length <= rank.limits.maxInlineBytes())
                .sum();
        assertThat(rank.channel.paths())
                .isEqualTo(new PathCounters(inline, IntStream.of(lengths).sum() - inline, 0, 0, 0));
    }

    @Test
    default void messagesAroundEveryThresholdArriveInOrderBothWaysAtOnce() {
        rig().run(2, MessageContract::swapThresholds);
    }

    @Test
    default void aLoneRankSendsToItself() {
        rig().run(1, MessageContract::swapThresholds);
    }

    @Test
    default void everyRankFloodsEveryRankInOrder() {
        Rig rig = rig();
        int ranks = 4;
        int count = rig.scaled(500);
        rig.run(ranks, rank -> {
            int[] lengths = new SplittableRandom(7)
                    .ints(count, 0, Math.min(rank.limits.maxSendBytes(), 3000) + 1)
                    .toArray();
            for (int i = 0; i < count * ranks; i++) {
                rank.send(i % ranks, i / ranks, lengths[i / ranks]);
            }
            int[] next = new int[ranks];
            for (int i = 0; i < count * ranks; i++) {
                Rank.Arrival arrival = rank.receive();
                int number = next[arrival.source()]++;
                Rank.check(arrival, arrival.source(), number, lengths[number]);
            }
        });
    }

    @Test
    default void everyKindOfMemoryIsAPayload() {
        rig().run(2, rank -> {
            int length = Math.min(rank.limits.maxSendBytes(), 1000);
            for (MemoryKind kind : MemoryKind.values()) {
                byte[] bytes = new byte[3 + length];
                System.arraycopy(TestMemory.pattern(kind.hashCode(), length), 0, bytes, 3, length);
                try (TestMemory memory = new TestMemory(rank.job, kind, bytes.length)) {
                    memory.write(bytes);
                    long number = kind.hashCode();
                    rank.channel.send(rank.peer, KIND, number, ~number, length, memory.span(3, length));
                    memory.write(new byte[bytes.length]);
                }
                rank.expect(rank.peer, kind.hashCode(), length);
            }
        });
    }

    @Test
    default void everyKindOfMessageReachesItsHandlerWithItsWords() {
        rig().run(2, rank -> {
            List<List<Long>> seen = new ArrayList<>();
            List<List<Long>> sent = new ArrayList<>();
            for (int kind = 0; kind < Channel.KINDS; kind++) {
                long handler = kind;
                rank.channel.setHandler(kind, (_, a, b, c, _, _, _) -> seen.add(List.of(handler, a, b, c)));
            }
            for (int kind = 0; kind < Channel.KINDS; kind++) {
                long word = kind % 2 == 0 ? 0 : Long.MIN_VALUE >> (kind / 2);
                sent.add(List.of((long) kind, word, -word, word / 3));
                rank.channel.send(rank.peer, kind, word, -word, word / 3, new Span());
            }
            rank.channel.await(() -> seen.size() >= sent.size());
            assertThat(seen).isEqualTo(sent);
        });
    }

    @Test
    default void aHandlerMaySendThePayloadItWasGiven() {
        Rig rig = rig();
        rig.run(2, rank -> {
            rank.channel.setHandler(0, (source, a, b, c, payload, offset, length) -> {
                if (!rank.channel.trySend(source, KIND, a, b, c, payload, offset, length)) {
                    rank.onMessage(source, a, b, c, payload, offset, length);
                }
            });
            int count = rig.scaled(200);
            for (long number = 0; number < count; number++) {
                Span payload = Span.of(MemorySegment.ofArray(TestMemory.pattern(number, 60)));
                rank.channel.send(rank.peer, 0, number, ~number, 60, payload);
            }
            rank.send(rank.peer, count, 60);
            // Each message comes back or stays with the peer; the last one ends the peer's own.
            int arrivals = 0;
            for (int ends = 0; ends < 2; arrivals++) {
                Rank.Arrival arrival = rank.receive();
                Rank.check(arrival, rank.peer, arrival.word0(), 60);
                if (arrival.word0() >= count && ends++ == 0) {
                    rank.send(rank.peer, count + 1L, 60);
                }
            }
            int theirs = rank.job.allgather(new byte[arrivals]).get(rank.peer).length;
            assertThat(arrivals + theirs).isEqualTo(2 * (count + 2));
        });
    }

    @Test
    default void aPeerThatDoesNotPollPushesBackAndStallsNobodyElse() {
        CountDownLatch released = new CountDownLatch(1);
        AtomicInteger accepted = new AtomicInteger();
        rig().run(3, rank -> {
            int length = rank.limits.maxSendBytes();
            if (rank.id == 0) {
                try {
                    rank.send(1, -1, 0);
                    rank.expect(1, -1, 0);
                    accepted.set(fillQueue(rank, 1, length));
                    for (int i = 0; i < 20; i++) {
                        rank.send(2, i, length);
                        rank.expect(2, i, 8);
                    }
                } finally {
                    released.countDown();
                }
            } else if (rank.id == 1) {
                rank.expect(0, -1, 0);
                rank.send(0, -1, 0);
                rank.channel.flush();
                Rank.stallUntil(released);
                for (int i = 0; i < accepted.get(); i++) {
                    rank.expect(0, i, length);
                }
            } else {
                for (int i = 0; i < 20; i++) {
                    rank.expect(0, i, length);
                    rank.send(0, i, 8);
                }
            }
        });
    }

    /** Sends numbered messages until the transport keeps refusing. Returns how many it took. */
    static int fillQueue(Rank rank, int target, int length) {
        int count = 0;
        MemorySegment payload = TestMemory.fill(MemorySegment.ofArray(new byte[length]), count);
        for (int refusals = 0; refusals < 50; ) {
            if (rank.channel.trySend(target, KIND, count, ~count, length, payload, 0, length)) {
                refusals = 0;
                TestMemory.fill(payload, ++count);
                assertThat((long) count * length)
                        .as("bytes taken for a stalled peer")
                        .isLessThan(256L << 20);
            } else {
                refusals++;
                rank.channel.poll();
            }
        }
        return count;
    }

    @Test
    default void anUnreadablePayloadThrowsAndLeavesTheTransportWorking() {
        rig().run(2, rank -> {
            rank.greet();
            for (int length : new int[] {1, 40, rank.limits.maxSendBytes()}) {
                MemorySegment freed;
                try (Arena arena = Arena.ofConfined()) {
                    freed = arena.allocate(length);
                }
                assertThatThrownBy(() -> rank.channel.send(rank.peer, KIND, 0, 0, 0, Span.of(freed)))
                        .isInstanceOf(IllegalStateException.class);
                rank.send(rank.peer, length, length);
                rank.expect(rank.peer, length, length);
            }
        });
    }

    @Test
    default void aMessageOutsideTheLimitsIsRefusedWithTheLimit() {
        rig().run(1, rank -> {
            int limit = rank.limits.maxSendBytes();
            assertThatThrownBy(() -> rank.send(0, 0, limit + 1))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("at most " + limit);
            assertThatThrownBy(() -> rank.send(1, 0, 0)).hasMessageContaining("no rank 1");
            assertThatThrownBy(() -> rank.channel.send(0, Channel.KINDS, 0, 0, 0, new Span()))
                    .isInstanceOf(IndexOutOfBoundsException.class);
            rank.greet();
        });
    }

    @Test
    default void offersKeepTheirPlaceAmongMessagesAndAreAcceptedInAnyOrder() {
        Rig rig = rig();
        rig.run(2, rank -> {
            int count = 12;
            int length = rig.length(rank.limits, 50_000, 10);
            MemorySegment from = rank.job.allocate((long) count * length);
            MemorySegment into = rank.job.allocate((long) count * length);
            List<Outcome> outcomes = new ArrayList<>();
            for (long i = 0; i < count; i++) {
                outcomes.add(rank.offer(rank.peer, i, Span.of(TestMemory.fill(from.asSlice(i * length, length), i))));
                rank.send(rank.peer, i, 9);
            }
            List<Offer> offers = new ArrayList<>();
            for (int i = 0; i < count; i++) {
                offers.add(rank.expectOffer(i));
                rank.expect(rank.peer, i, 9);
            }
            assertThat(outcomes).noneMatch(Outcome::isDone);
            rank.job.barrier();
            // Each offer is taken a little less of than the next, and the first is declined.
            for (int i = count - 1; i >= 0; i--) {
                long taken = (long) length * i / (count - 1);
                outcomes.add(rank.accept(offers.get(i), new Span().set(into, (long) i * length, taken)));
            }
            outcomes.forEach(Outcome::awaitSuccess);
            for (long i = 0; i < count; i++) {
                long taken = length * i / (count - 1);
                TestMemory.assertPattern(into.asSlice(i * length, taken), i);
                assertThat(into.asSlice(i * length + taken, length - taken)
                                .mismatch(MemorySegment.ofArray(new byte[(int) (length - taken)])))
                        .isEqualTo(-1);
            }
        });
    }

    @Test
    default void aRefusedAcceptLeavesTheOfferOpen() {
        rig().run(2, rank -> {
            Outcome offered = rank.offer(rank.peer, 1, Span.of(TestMemory.fill(rank.job.allocate(100), 1)));
            Offer offer = rank.expectOffer(1);
            MemorySegment into = rank.job.allocate(101);
            assertThatThrownBy(() -> rank.accept(offer, Span.of(into))).hasMessageContainingAll("101", "100");
            MemorySegment fitting = into.asSlice(1);
            assertThatThrownBy(() -> rank.accept(offer, Span.of(fitting.asReadOnly())))
                    .hasMessageContaining("read-only");
            rank.accept(offer, Span.of(fitting)).awaitSuccess();
            offered.awaitSuccess();
            TestMemory.assertPattern(fitting, 1);
        });
    }
}
