package dev.gatun.testkit;

import static dev.gatun.testkit.TestMemory.assertBytes;
import static dev.gatun.testkit.TestMemory.assertPattern;
import static dev.gatun.testkit.TestMemory.fill;
import static dev.gatun.testkit.TestMemory.pattern;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.transport.Completion;
import dev.gatun.transport.GatunException;
import dev.gatun.transport.PathCounters;
import dev.gatun.transport.Region;
import dev.gatun.transport.RemoteKey;
import dev.gatun.transport.Span;
import dev.gatun.transport.spi.GetAlignment;
import dev.gatun.transport.spi.Limits;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The bytes that puts, gets and offers move, and the paths they take. */
interface TransferContract extends ContractPart {
    /** A way to move bytes from one rank's memory to another's. */
    enum Move {
        PUT,
        GET,
        OFFER
    }

    /** One transfer of a batch. What lies between the windows of a batch guards them. */
    record Window(int from, int to, int length) {}

    private static List<Window> windows(int[] lengths) {
        SplittableRandom random = new SplittableRandom(lengths.length);
        List<Window> windows = new ArrayList<>();
        int start = 0;
        for (int length : lengths) {
            int skew = random.nextInt(1, 64);
            windows.add(
                    new Window(start + skew, start + (windows.size() % 2 == 0 ? skew : random.nextInt(1, 64)), length));
            start = (start + length + 128) & -64;
        }
        return windows;
    }

    /** Has every rank move the same windows to or from its peer at once, for each pairing of {@code kinds}. */
    private static void moveAll(Rank rank, Move move, List<MemoryKind> kinds, List<Window> windows) {
        int size = windows.stream()
                        .mapToInt(window -> Math.max(window.from, window.to) + window.length)
                        .max()
                        .orElseThrow()
                + 64;
        byte[] mine = pattern(rank.id, size);
        byte[] theirs = pattern(rank.peer, size);
        byte[] guard = pattern(-1, size);
        byte[] expected = guard.clone();
        windows.forEach(window -> System.arraycopy(theirs, window.from, expected, window.to, window.length));
        List<TestMemory> targets =
                kinds.stream().map(kind -> new TestMemory(rank.job, kind, size)).toList();
        for (MemoryKind kind : kinds) {
            TestMemory source = new TestMemory(rank.job, kind, size);
            source.write(mine);
            for (TestMemory target : targets) {
                target.write(guard);
                moveBatch(rank, move, source, target, windows);
                assertBytes(move + " from " + source + " to " + target, target.read(), expected);
            }
            assertBytes("the source, " + source, source.read(), mine);
            source.close();
        }
        targets.forEach(TestMemory::close);
    }

    private static void moveBatch(Rank rank, Move move, TestMemory source, TestMemory target, List<Window> windows) {
        if (move == Move.OFFER) {
            List<Outcome> outcomes = new ArrayList<>();
            for (Window window : windows) {
                outcomes.add(rank.offer(rank.peer, window.from, source.span(window.from, window.length)));
            }
            for (Window window : windows) {
                outcomes.add(rank.accept(rank.expectOffer(window.from), target.span(window.to, window.length)));
            }
            outcomes.forEach(Outcome::awaitSuccess);
            return;
        }
        try (Region region = rank.channel.register((move == Move.PUT ? target : source).span())) {
            byte[] own = region.key().toBytes();
            RemoteKey key = RemoteKey.fromBytes(rank.swap(own));
            for (Window window : windows) {
                if (move == Move.PUT) {
                    rank.channel.put(source.span(window.from, window.length), key, window.to, null);
                } else {
                    rank.channel.get(target.span(window.to, window.length), key, window.from, null);
                }
            }
            rank.channel.flush();
            rank.greet();
        }
    }

    private void moveAll(int ranks, Move move, List<MemoryKind> kinds, Function<Limits, int[]> lengths) {
        rig().run(ranks, rank -> moveAll(rank, move, kinds, windows(lengths.apply(rank.limits))));
    }

    /** {@return one kind of memory for each path: reachable, contiguous and scattered} */
    private static List<MemoryKind> pathKinds() {
        return List.of(MemoryKind.LIBRARY, MemoryKind.NATIVE, MemoryKind.LONG_ARRAY, MemoryKind.COMPOSITE_BUFFER);
    }

    @ParameterizedTest
    @EnumSource
    default void everyPairingOfMemoryMovesExactlyItsBytes(Move move) {
        List<MemoryKind> kinds = rig().workScale() < 1 ? pathKinds() : List.of(MemoryKind.values());
        moveAll(2, move, kinds, limits -> new int[] {0, 1, 7, 131, limits.eagerBytes() + 1});
    }

    @ParameterizedTest
    @EnumSource
    default void lengthsAroundEveryThresholdMoveExactlyTheirBytes(Move move) {
        int large = rig().scaled(200_000);
        moveAll(
                2,
                move,
                pathKinds(),
                limits -> IntStream.of(
                                limits.maxInlineBytes(),
                                limits.eagerBytes(),
                                limits.maxSendBytes(),
                                (int) Math.min(limits.maxTransferBytes(), Integer.MAX_VALUE),
                                32 * 1024,
                                128 * 1024)
                        .filter(edge -> edge > 0 && edge <= Math.max(limits.maxSendBytes(), large))
                        .filter(edge -> edge <= 64L * limits.maxSendBytes())
                        .distinct()
                        .flatMap(edge -> IntStream.of(edge - 1, edge, edge + 1))
                        .toArray());
    }

    @ParameterizedTest
    @EnumSource
    default void transfersFarLargerThanAnyQueueCrossEachOther(Move move) {
        Rig rig = rig();
        moveAll(2, move, List.of(MemoryKind.LIBRARY, MemoryKind.BYTE_ARRAY), limits ->
                new int[] {rig.length(limits, 6 << 20, 300), rig.length(limits, 6 << 20, 300) + 2});
    }

    @ParameterizedTest
    @EnumSource
    default void aRankMovesBytesToItself(Move move) {
        Rig rig = rig();
        moveAll(1, move, pathKinds(), limits -> new int[] {0, 5, 77, rig.length(limits, 150_000, 40)});
    }

    @ParameterizedTest
    @EnumSource
    default void everySmallOffsetAndLengthMovesExactlyItsBytes(Move move) {
        List<Window> windows = new ArrayList<>();
        int offsets = rig().workScale() < 1 ? 4 : 8;
        for (int i = 0; i < offsets * offsets * 13; i++) {
            windows.add(new Window(32 * i + i % offsets, 32 * i + i / offsets % offsets, i / (offsets * offsets)));
        }
        rig().run(2, rank -> moveAll(rank, move, List.of(MemoryKind.LIBRARY), windows));
    }

    @Test
    default void libraryMemoryMovesDirectlyWhereverTheRuleAllows() {
        Rig rig = rig();
        rig.run(2, rank -> {
            int length = rig.large(rank.limits);
            MemorySegment local = rank.job.allocate(length + 8L);
            RemoteKey key = rank.expose(rank.job.allocate(length + 8L));
            GetAlignment rule = rank.limits.getAlignment();
            int agreement = Math.min(rule.remoteAddress(), rule.localAddress());
            for (int[] offsets : new int[][] {{0, 0}, {1, 1}, {3, 7}, {1, 2}}) {
                MemorySegment bytes = local.asSlice(offsets[0], length);
                PathCounters put = count(rank, () -> rank.channel.put(bytes, key, offsets[1]));
                PathCounters got = count(rank, () -> rank.channel.get(bytes, key, offsets[1]));
                if (rank.limits.access() == Limits.Access.NONE) {
                    assertThat(put.plus(got).direct()).isZero();
                    assertThat(put.emulated()).isGreaterThanOrEqualTo(length);
                    continue;
                }
                assertThat(put).isEqualTo(new PathCounters(0, 0, length, 0, 0));
                assertThat(got).isEqualTo(new PathCounters(0, 0, length - got.bounced(), got.bounced(), 0));
                if ((offsets[0] - offsets[1]) % agreement == 0) {
                    assertThat(got.bounced()).isLessThanOrEqualTo(2L * (rule.coarsest() - 1));
                }
            }
        });
    }

    private static PathCounters count(Rank rank, Runnable transfer) {
        PathCounters before = rank.channel.paths();
        transfer.run();
        rank.channel.flush();
        return rank.channel.paths().minus(before);
    }

    @Test
    default void anOfferBetweenLibraryBuffersIsNotCopiedTwice() {
        Rig rig = rig();
        rig.run(2, rank -> {
            int length = rig.large(rank.limits);
            Span from = new Span().set(rank.job.allocate(length + 1L), 1, length);
            Span into = new Span().set(rank.job.allocate(length + 2L), 2, length);
            Outcome offered = rank.offer(rank.peer, 0, from);
            rank.accept(rank.expectOffer(0), into).awaitSuccess();
            offered.awaitSuccess();
            PathCounters paths = rank.channel.paths();
            assertThat(paths.bounced())
                    .isLessThan(2L * rank.limits.getAlignment().coarsest());
            assertThat(paths.emulated()).isEqualTo(rank.limits.access() == Limits.Access.NONE ? length : 0);
        });
    }

    /** A channel may change who copies as it learns how a buffer is used. */
    @Test
    default void aLongRunOfOffersFromRewrittenMemoryStaysRight() {
        Rig rig = rig();
        rig.run(2, rank -> {
            int length = rig.length(rank.limits, 100_000, 8);
            MemorySegment memory = rank.job.allocate(length + 3L).asSlice(3L * rank.id, length);
            for (int round = 0; round < rig.scaled(100); round++) {
                if (rank.id == 0) {
                    rank.offer(1, round, Span.of(fill(memory, round))).awaitSuccess();
                } else {
                    rank.accept(rank.expectOffer(round), Span.of(memory)).awaitSuccess();
                    assertPattern(memory, round);
                }
            }
        });
    }

    @Test
    default void libraryMemoryIsReachedWhileItsOwnerIsNotPolling() {
        CountDownLatch released = new CountDownLatch(1);
        rig().run(2, rank -> {
            MemorySegment memory = fill(rank.job.allocate(5000), rank.id);
            RemoteKey key = rank.expose(memory);
            rank.greet();
            rank.job.barrier();
            if (rank.id == 0) {
                try {
                    rank.channel.get(memory, key, 0);
                    rank.channel.flush();
                    assertPattern(memory, 1);
                } finally {
                    released.countDown();
                }
            } else if (rank.limits.access() != Limits.Access.NONE) {
                Rank.stallUntil(released);
            }
        });
    }

    @Test
    default void aMessageAfterAFlushFindsThePutDone() {
        Rig rig = rig();
        rig.run(2, rank -> {
            for (MemorySegment target : List.of(rank.job.allocate(3001), MemorySegment.ofArray(new byte[3001]))) {
                MemorySegment source = rank.job.allocate(3001);
                RemoteKey key = rank.expose(target);
                for (int round = 0; round < rig.scaled(20); round++) {
                    rank.channel.put(fill(source, round), key, 0);
                    rank.channel.flush();
                    source.fill((byte) 0);
                    rank.greet();
                    assertPattern(target, round);
                    rank.greet();
                }
            }
        });
    }

    @Test
    default void completionsComeFromPollingAndMayStartOperations() {
        Rig rig = rig();
        rig.run(2, rank -> {
            int count = rig.scaled(300);
            MemorySegment into = rank.job.allocate(3L * count);
            RemoteKey key = rank.expose(fill(rank.job.allocate(3L * count), 5));
            class Chain implements Completion {
                int started;
                boolean starting;

                void next() {
                    starting = true;
                    long offset = 3L * started++;
                    rank.channel.get(new Span().set(into, offset, 3), key, offset, this);
                    starting = false;
                }

                @Override
                public void onComplete(long previous, @Nullable GatunException failure) {
                    assertThat(failure).isNull();
                    assertThat(starting)
                            .as("called from the call that started it")
                            .isFalse();
                    if (started < count) {
                        next();
                    }
                }
            }
            new Chain().next();
            rank.channel.flush();
            assertPattern(into, 5);
        });
    }
}
