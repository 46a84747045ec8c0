package dev.gatun.transport.verbs;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.transport.Channel;
import dev.gatun.transport.Job;
import dev.gatun.transport.RemoteKey;
import dev.gatun.transport.Settings;
import dev.gatun.transport.Span;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Small jobs over a {@link StrictFabric}. */
final class Jobs {
    static final int KIND = 1;

    private Jobs() {}

    /** A rank that checks that each peer's messages are numbered from 0. */
    static final class End {
        final Job job;
        final Channel channel;
        final int rank;
        private final long[] sent;
        private final long[] received;

        End(Job job) {
            this.job = job;
            channel = job.openChannel();
            rank = job.rank();
            sent = new long[job.size()];
            received = new long[job.size()];
            channel.setHandler(
                    KIND, (source, number, _, _, _, _, _) -> assertThat(number).isEqualTo(received[source]++));
        }

        boolean trySend(int peer, int bytes) {
            boolean accepted = channel.trySend(peer, KIND, sent[peer], 0, 0, payload(bytes));
            sent[peer] += accepted ? 1 : 0;
            return accepted;
        }

        void send(int peer, int count, int bytes) {
            for (int i = 0; i < count; i++) {
                channel.send(peer, KIND, sent[peer]++, 0, 0, payload(bytes));
            }
        }

        private static Span payload(int bytes) {
            return Span.of(MemorySegment.ofArray(new byte[bytes]));
        }

        void awaitTotal(int peer, long count) {
            channel.await(() -> received[peer] >= count);
        }

        /** {@return the key to what {@code peer} has opened, having opened {@code memory} to it} */
        RemoteKey expose(MemorySegment memory, int peer) {
            return RemoteKey.fromBytes(
                    job.allgather(channel.register(memory).key().toBytes()).get(peer));
        }

        /** Swaps messages with the neighbours, and gets from, puts to and adds to the next rank. */
        void useEverything() {
            int next = (rank + 1) % job.size();
            int previous = (rank + job.size() - 1) % job.size();
            MemorySegment mine = job.allocate(50_000).fill((byte) (rank + 1));
            MemorySegment copy = job.allocate(50_000);
            RemoteKey key = expose(mine, next);
            for (int bytes = 0; bytes < 300; bytes += 4) {
                send(next, 1, bytes);
            }
            awaitTotal(previous, 75);
            channel.get(copy, key, 0);
            channel.flush();
            assertThat(copy.toArray(JAVA_BYTE)).containsOnly(next + 1);
            channel.put(copy.asSlice(0, 8).fill((byte) 0), key, 0);
            channel.flush();
            assertThat(List.of(channel.fetchAdd(key, 0, 5), channel.swap(key, 0, 9), channel.fetchAdd(key, 0, 0)))
                    .containsExactly(0L, 5L, 9L);
        }
    }

    static void run(StrictFabric fabric, int ranks, Job.Body<End> body) {
        run(fabric, ranks, Settings.defaults(), body);
    }

    /** Runs ranks that serve each other until all are done. Even a job that fails must free everything. */
    static void run(StrictFabric fabric, int ranks, Settings settings, Job.Body<End> body) {
        try {
            Job.runThreads(ranks, settings, List.of(fabric.provider()), job -> {
                body.run(new End(job));
                job.barrier();
            });
        } finally {
            fabric.verify();
        }
    }

    static void stallUntil(CountDownLatch released) throws InterruptedException {
        assertThat(released.await(60, TimeUnit.SECONDS)).isTrue();
    }
}
