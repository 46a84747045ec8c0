package dev.gatun.testkit;

import static dev.gatun.testkit.TestMemory.assertPattern;
import static dev.gatun.testkit.TestMemory.fill;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gatun.transport.Channel;
import dev.gatun.transport.GatunException;
import dev.gatun.transport.RemoteKey;
import dev.gatun.transport.Span;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Several channels, several threads, and how a thread waits. */
interface ThreadingContract extends ContractPart {
    private static Future<?> start(Runnable work) {
        FutureTask<?> task = new FutureTask<>(work, true);
        Thread.ofPlatform().daemon().start(task);
        return task;
    }

    @Test
    default void channelsOnSeveralThreadsKeepTheirTrafficApart() {
        Rig rig = rig();
        rig.run(2, rank -> {
            List<Channel> channels = List.of(rank.job.openChannel(), rank.job.openChannel(), rank.job.openChannel());
            // One block for all threads, since its pins are what they share.
            MemorySegment memory = rank.job.allocate(2L * 9000 * channels.size());
            List<Future<?>> threads = new ArrayList<>();
            for (Channel channel : channels) {
                long thread = threads.size();
                MemorySegment from = memory.asSlice(2 * 9000 * thread, 9000);
                MemorySegment into = memory.asSlice(2 * 9000 * thread + 9000, 9000);
                threads.add(start(() -> {
                    try (channel) {
                        Rank own = new Rank(channel);
                        for (long i = 1000 * thread; i < 1000 * thread + rig.scaled(30); i++) {
                            Outcome offered = own.offer(own.peer, i, Span.of(fill(from, i)));
                            own.accept(own.expectOffer(i), Span.of(into)).awaitSuccess();
                            offered.awaitSuccess();
                            assertPattern(into, i);
                        }
                    }
                }));
            }
            for (Future<?> thread : threads) {
                thread.get();
            }
            rank.job.free(memory);
        });
    }

    @Test
    default void waitingOnOneChannelServesAnother() {
        Rig rig = rig();
        rig.run(2, rank -> {
            Rank second = new Rank(rank.job.openChannel());
            MemorySegment memory =
                    MemorySegment.ofArray(TestMemory.pattern(rank.id, rig.length(rank.limits, 99_999, 9)));
            RemoteKey key = second.expose(memory);
            if (rank.id == 0) {
                second.channel.get(memory, key, 0);
                second.channel.flush();
                assertPattern(memory, 1);
            }
            rank.greet();
        });
    }

    @Test
    default void aSubChannelNumbersItsOwnRanks() {
        rig().run(3, rank -> {
            if (rank.id == 1) {
                rank.job.barrier();
                rank.job.barrier();
                return;
            }
            Rank sub = new Rank(rank.job.openChannel(new int[] {2, 0}, mine -> {
                List<byte[]> all = rank.job.allgather(mine);
                return List.of(all.get(2), all.get(0));
            }));
            assertThat(List.of(sub.channel.size(), sub.id, sub.channel.jobRank(sub.peer)))
                    .containsExactly(2, 1 - rank.id / 2, 2 - rank.id);
            MemorySegment into = rank.job.allocate(999);
            byte[] own = sub.channel
                    .register(fill(rank.job.allocate(999), rank.id))
                    .key()
                    .toBytes();
            sub.channel.get(into, RemoteKey.fromBytes(sub.swap(own)), 0);
            sub.channel.flush();
            assertPattern(into, 2 - rank.id);
            sub.greet();
        });
    }

    @Test
    default void aChannelPassesFromThreadToThread() {
        rig().run(2, rank -> {
            rank.greet();
            start(rank::greet).get();
            rank.greet();
        });
    }

    @Test
    default void aSecondThreadIsTurnedAwayButMayClose() {
        rig().runAndLeave(1, rank -> {
            CountDownLatch waiting = new CountDownLatch(1);
            Future<?> waiter = start(() -> rank.channel.await(() -> {
                waiting.countDown();
                return false;
            }));
            Rank.stallUntil(waiting);
            assertThatThrownBy(() -> rank.send(0, 0, 0)).hasMessageContaining("give each thread its own");
            rank.channel.close();
            assertThatThrownBy(waiter::get).hasCauseInstanceOf(IllegalStateException.class);
        });
    }

    @Test
    default void anInterruptEndsAWaitAndLeavesTheChannelWorking() {
        rig().run(2, rank -> {
            rank.greet();
            Thread waiter = Thread.currentThread();
            FutureTask<?> interrupter = new FutureTask<>(() -> {
                Thread.sleep(20);
                waiter.interrupt();
                return true;
            });
            Thread.ofPlatform().daemon().start(interrupter);
            assertThatThrownBy(() -> rank.channel.await(() -> false))
                    .isInstanceOf(GatunException.class)
                    .hasCauseInstanceOf(InterruptedException.class);
            assertThat(Thread.currentThread().isInterrupted()).isTrue();
            // A pending interrupt must not break the transport either, as it would a channel of java.nio.
            for (int i = 0; i < 20; i++) {
                rank.channel.poll();
            }
            assertThat(Thread.interrupted()).isTrue();
            rank.greet();
        });
    }

    @Test
    default void anIdleRankSleepsAndAMessageWakesIt() {
        checkWakes(waiter -> waiter.expect(0, 1, 8), waker -> waker.send(1, 1, 8));
    }

    @Test
    default void aBlockedSenderSleepsAndRoomWakesIt() {
        checkWakes(
                waiter -> {
                    int length = waiter.limits.maxSendBytes();
                    int count = MessageContract.fillQueue(waiter, 0, length);
                    // Goes on until it has had to sleep, however much a buffer on the way grows.
                    for (; !waiter.hasMail(); count++) {
                        waiter.send(0, count, length);
                    }
                    waiter.send(0, -2, 0);
                },
                waker -> {
                    waker.send(1, 0, 0);
                    waker.channel.flush();
                    for (int i = 0; ; i++) {
                        Rank.Arrival arrival = waker.receive();
                        if (arrival.word0() == -2) {
                            return;
                        }
                        Rank.check(arrival, 1, i, waker.limits.maxSendBytes());
                    }
                });
    }

    /** Lets rank 1 wait until it sleeps, checks that it then uses little CPU, and has rank 0 end its wait. */
    private void checkWakes(Consumer<Rank> wait, Consumer<Rank> wake) {
        Rig rig = rig();
        LongSleeps sleeps = new LongSleeps();
        CountDownLatch stalled = new CountDownLatch(1);
        Duration idle = Duration.ofMillis(rig.workScale() < 1 ? 1000 : 100);
        new Rig(rig.providers().stream().map(sleeps::wrap).toList(), rig.settings(), rig.workScale()).run(2, rank -> {
            rank.greet();
            rank.job.barrier();
            if (rank.id == 1) {
                Rank.stallUntil(stalled);
                long start = System.nanoTime();
                sleeps.sleeper = Thread.currentThread();
                wait.accept(rank);
                sleeps.sleeper = null;
                assertThat(Duration.ofNanos(System.nanoTime() - start))
                        .as("a wait that only a time-out ended")
                        .isLessThan(LongSleeps.SLEEP);
                return;
            }
            stalled.countDown();
            Rank.stallUntil(sleeps.asleep);
            long sleeper = Objects.requireNonNull(sleeps.sleeper).threadId();
            long[] used = new long[3];
            // The quietest of a few spells, since the first may still see a queue being filled.
            for (int spell = 0; spell < used.length; spell++) {
                long before = ManagementFactory.getThreadMXBean().getThreadCpuTime(sleeper);
                Thread.sleep(idle.dividedBy(used.length));
                used[spell] = ManagementFactory.getThreadMXBean().getThreadCpuTime(sleeper) - before;
            }
            wake.accept(rank);
            assertThat(Arrays.stream(used).min().orElseThrow())
                    .as("CPU nanoseconds of an idle rank")
                    .isLessThan(idle.toNanos() / used.length / 2);
        });
    }
}
