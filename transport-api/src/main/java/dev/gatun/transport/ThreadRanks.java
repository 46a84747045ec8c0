package dev.gatun.transport;

import dev.gatun.transport.spi.Bootstrap;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A job whose ranks are threads of this JVM. */
final class ThreadRanks {
    private static final int SECRET_BYTES = 32;

    private record Round(Map<Integer, byte[]> parts, CompletableFuture<List<byte[]>> result) {}

    private final List<Rank> ranks;
    private final byte[] secret = new byte[SECRET_BYTES];
    private final Map<Long, Round> rounds = new HashMap<>();
    private @Nullable GatunException failure;
    private @Nullable Throwable firstThrown;

    ThreadRanks(int size) {
        if (size < 1) {
            throw new IllegalArgumentException("a job needs at least one rank, not " + size);
        }
        new SecureRandom().nextBytes(secret);
        ranks = IntStream.range(0, size).mapToObj(Rank::new).toList();
    }

    void run(Function<Bootstrap, Job> join, Job.Body<Job> body) {
        List<Thread> threads = new ArrayList<>();
        for (Rank rank : ranks) {
            threads.add(Thread.ofPlatform()
                    .name("gatun-rank-" + rank.rank)
                    .daemon()
                    .start(() -> runRank(rank, join, body)));
        }
        try {
            for (Thread thread : threads) {
                thread.join();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            GatunException interrupted = new GatunException("the thread that ran the job was interrupted", e);
            fail(interrupted);
            threads.forEach(Thread::interrupt);
            throw interrupted;
        }
        switch (firstThrown) {
            case null -> {}
            case RuntimeException unchecked -> throw unchecked;
            case Error error -> throw error;
            default -> throw new GatunException("a rank threw " + firstThrown, firstThrown);
        }
    }

    private void runRank(Rank rank, Function<Bootstrap, Job> join, Job.Body<Job> body) {
        try (Job job = join.apply(rank)) {
            try {
                body.run(job);
            } catch (Throwable thrown) {
                record(thrown);
                job.abort(thrown);
            }
        } catch (Throwable thrown) {
            record(thrown);
        }
    }

    /** Keeps the first exception that is a cause rather than another rank's echo of one. */
    private synchronized void record(Throwable thrown) {
        if (firstThrown == null
                || (firstThrown instanceof PeerFailedException && !(thrown instanceof PeerFailedException))) {
            firstThrown = thrown;
        }
    }

    private synchronized void fail(GatunException cause) {
        if (failure == null) {
            failure = cause;
            ranks.forEach(Rank::tellFailure);
            failStuckRounds();
        }
    }

    private void failStuckRounds() {
        for (Round round : rounds.values()) {
            if (failure != null) {
                round.result.completeExceptionally(failure);
            }
            ranks.stream()
                    .filter(rank -> rank.left && !round.parts.containsKey(rank.rank))
                    .forEach(rank -> round.result.completeExceptionally(
                            new PeerFailedException(rank.rank, "left the job while others were waiting for it")));
        }
    }

    private final class Rank implements Bootstrap {
        private final int rank;
        private long nextRound;
        private boolean left;
        private @Nullable Listener listener;

        Rank(int rank) {
            this.rank = rank;
        }

        @Override
        public int rank() {
            return rank;
        }

        @Override
        public int size() {
            return ranks.size();
        }

        @Override
        public byte[] secret() {
            return secret.clone();
        }

        @Override
        public CompletableFuture<List<byte[]>> allgather(byte[] mine) {
            synchronized (ThreadRanks.this) {
                long number = nextRound++;
                Round round =
                        rounds.computeIfAbsent(number, _ -> new Round(new TreeMap<>(), new CompletableFuture<>()));
                round.parts.put(rank, mine.clone());
                if (round.parts.size() == size()) {
                    rounds.remove(number);
                    round.result.complete(List.copyOf(round.parts.values()));
                }
                failStuckRounds();
                return round.result;
            }
        }

        @Override
        public void tell(int[] targets, byte[] notice) {
            synchronized (ThreadRanks.this) {
                for (int target : targets) {
                    Listener theirs = ranks.get(target).listener;
                    if (theirs != null) {
                        theirs.onNotice(rank, notice);
                    }
                }
            }
        }

        @Override
        public void listen(Listener listener) {
            synchronized (ThreadRanks.this) {
                this.listener = listener;
                tellFailure();
            }
        }

        void tellFailure() {
            if (listener != null && failure != null) {
                listener.onFailure(failure);
            }
        }

        @Override
        public void abort(String reason) {
            fail(new PeerFailedException(rank, reason));
        }

        @Override
        public void close() {
            synchronized (ThreadRanks.this) {
                left = true;
                listener = null;
                failStuckRounds();
            }
        }
    }
}
