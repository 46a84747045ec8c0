package dev.gatun.collectives;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gatun.transport.Job;
import dev.gatun.transport.PeerFailedException;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** Calls that come after a failure, from another thread, or from inside another call. */
class UpsetTest {
    @Test
    void aCollectiveThatFoundADisagreementNeverCompletes() {
        CountDownLatch started = new CountDownLatch(1);
        Communicator.runThreads(2, world -> {
            if (world.rank() == 1) {
                started.await();
                assertThatThrownBy(() -> world.allreduce(1, Op.MAX)).hasMessageContaining("disagree");
                return;
            }
            Request request = world.iallreduce(Buffer.of(new int[1]), Op.SUM);
            started.countDown();
            assertThatThrownBy(request::await).hasMessageContaining("disagree");
            assertThatThrownBy(request::await).hasMessageContaining("disagree");
        });
    }

    @Test
    void aRankInterruptedWhileOpeningAChannelFailsTheJob() {
        CountDownLatch interrupted = new CountDownLatch(1);
        Job.runThreads(2, job -> {
            if (job.rank() == 0) {
                Thread.currentThread().interrupt();
                assertThatThrownBy(job::openChannel).hasMessageContaining("interrupted");
                assertThat(Thread.interrupted()).isTrue();
                interrupted.countDown();
            } else {
                interrupted.await();
                assertThatThrownBy(job::openChannel)
                        .isInstanceOf(PeerFailedException.class)
                        .hasMessageContainingAll("rank 0", "interrupted");
            }
        });
    }

    @Test
    void onRequestRunsOnceThoughItWaitsOnAnotherCommunicator() {
        Communicator.runThreads(1, world -> {
            Communicator other = world.duplicate();
            AtomicInteger runs = new AtomicInteger();
            Runnable onRequest = () -> {
                runs.incrementAndGet();
                for (int polls = 0; polls < 5000; polls++) {
                    assertThat(other.tryProbe(0, 0)).isEmpty();
                }
            };
            Buffer value = Buffer.of(new int[1]);
            world.bcastReduce(Buffer.of(new int[1]), onRequest, value, value, Op.SUM, 0, new Tree(2, false));
            assertThat(runs).hasValue(1);
        });
    }

    @Test
    void aRequestIsNotCollectedWhileAnotherThreadIsInItsCommunicator() {
        Communicator.runThreads(1, world -> {
            Request request = world.ireceive(Buffer.of(new int[1]), 0, 0);
            world.send(Buffer.of(new int[1]), 0, 0);
            world.sendReceive(Buffer.of(new int[1]), 0, 1, Buffer.of(new int[1]), 0, 1);
            world.channel.await(() -> {
                assertThatThrownBy(CompletableFuture.runAsync(request::await)::join)
                        .hasMessageContaining("give each thread its own");
                return true;
            });
            assertThat(request.await().bytes()).isEqualTo(Integer.BYTES);
        });
    }

    @Test
    void closingUnderABlockedSendFailsItButNotTheJob() {
        Communicator.runThreads(2, world -> {
            Communicator closing = world.duplicate();
            if (world.rank() == 0) {
                CompletableFuture<?> send =
                        CompletableFuture.runAsync(() -> closing.send(Buffer.of(new byte[1 << 20]), 1, 0));
                world.barrier();
                closing.close();
                assertThatThrownBy(send::join).hasMessageContaining("closed");
                assertThat(world.job().hasFailed()).isFalse();
            } else {
                closing.probe(0, 0);
                world.barrier();
            }
            world.barrier();
        });
    }

    @Test
    void memoryAllocatedWhileTheJobClosesIsFreedWithIt() {
        for (int attempt = 0; attempt < 5; attempt++) {
            Job.runThreads(1, job -> {
                AtomicReference<MemorySegment> latest = new AtomicReference<>();
                CountDownLatch allocating = new CountDownLatch(1);
                CompletableFuture<?> refused = CompletableFuture.runAsync(() -> {
                    allocating.countDown();
                    latest.set(job.allocate(32 << 20));
                });
                allocating.await();
                Thread.sleep(1);
                job.close();
                if (refused.handle((_, thrown) -> thrown == null).join()) {
                    assertThat(latest.get().scope().isAlive()).isFalse();
                } else {
                    assertThatThrownBy(refused::join).hasMessageContaining("the job is closed");
                }
            });
        }
    }
}
