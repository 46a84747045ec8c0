package dev.gatun.bench.validate;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.PeerFailedException;
import dev.gatun.transport.spi.Bootstrap;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs one job after another over the one bootstrap that a launched process gets. A job that aborts takes down only
 * its own stage, so the ranks can still say why, and go on to the next transport.
 */
final class Stages implements Bootstrap.Listener {
    private static final byte PAYLOAD = 0;
    private static final byte LEFT = 1;
    private static final byte ABORTED = 2;

    private final Bootstrap launch;
    private final Duration patience;
    private volatile @Nullable Stage current;
    private byte started;

    /** Shares {@code launch}, and gives up on a rank that misses an exchange by {@code patience}. */
    Stages(Bootstrap launch, Duration patience) {
        this.launch = launch;
        this.patience = patience;
        launch.listen(this);
    }

    /** Swaps bytes between stages. */
    List<byte[]> allgather(byte[] mine) {
        return await(launch.allgather(mine));
    }

    /** {@return the bootstrap of the next job} All ranks must call it, and then {@link Stage#awaitOthers}. */
    Stage next() {
        Stage stage = new Stage(started++);
        current = stage;
        return stage;
    }

    @Override
    public void onFailure(GatunException failure) {
        Stage stage = current;
        if (stage != null) {
            stage.fail(failure);
        }
    }

    @Override
    public void onNotice(int source, byte[] notice) {
        Stage stage = current;
        if (stage != null && notice[0] == stage.number) {
            stage.deliver(source, untagged(notice));
        }
    }

    private <T> T await(CompletableFuture<T> exchange) {
        try {
            return exchange.get(patience.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            throw new GatunException(
                    String.valueOf(e.getCause() == null ? e : e.getCause().getMessage()), e);
        } catch (TimeoutException e) {
            throw new GatunException("some rank has not answered for " + patience.toSeconds() + " s", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new GatunException("interrupted while waiting", e);
        }
    }

    private static byte[] tagged(byte tag, byte[] bytes) {
        return ByteBuffer.allocate(1 + bytes.length).put(tag).put(bytes).array();
    }

    private static byte[] untagged(byte[] bytes) {
        return Arrays.copyOfRange(bytes, 1, bytes.length);
    }

    /** The bootstrap of one job. */
    final class Stage implements Bootstrap {
        private final byte number;
        private final CompletableFuture<List<byte[]>> failure = new CompletableFuture<>();
        private CompletableFuture<?> lastExchange = CompletableFuture.completedFuture(null);
        private volatile @Nullable Listener listener;
        private volatile boolean failedHere;

        private Stage(byte number) {
            this.number = number;
        }

        @Override
        public int rank() {
            return launch.rank();
        }

        @Override
        public int size() {
            return launch.size();
        }

        @Override
        public byte[] secret() {
            return launch.secret();
        }

        @Override
        public Optional<InetAddress> localAddress() {
            return launch.localAddress();
        }

        @Override
        public CompletableFuture<List<byte[]>> allgather(byte[] mine) {
            if (failure.isDone()) {
                return failure;
            }
            CompletableFuture<List<byte[]>> exchange = launch.allgather(tagged(PAYLOAD, mine));
            lastExchange = exchange;
            return exchange.applyToEither(failure, this::payloads);
        }

        private List<byte[]> payloads(List<byte[]> all) {
            for (int rank = 0; rank < all.size(); rank++) {
                if (all.get(rank)[0] == LEFT) {
                    throw new PeerFailedException(rank, "left the job while others were waiting for it");
                }
            }
            return all.stream().map(Stages::untagged).toList();
        }

        @Override
        public void tell(int[] ranks, byte[] notice) {
            launch.tell(ranks, tagged(number, tagged(PAYLOAD, notice)));
        }

        @Override
        public void listen(Listener listener) {
            this.listener = listener;
        }

        @Override
        public void abort(String reason) {
            failedHere = true;
            failure.completeExceptionally(new GatunException(reason));
            launch.tell(
                    IntStream.range(0, size()).filter(peer -> peer != rank()).toArray(), new byte[] {number, ABORTED});
        }

        /** {@return whether this rank's failure is only the echo of another's} */
        boolean hasFailedElsewhereFirst() {
            return failure.isDone() && !failedHere;
        }

        private void deliver(int source, byte[] notice) {
            Listener job = listener;
            if (notice[0] == ABORTED) {
                fail(new PeerFailedException(source, "gave up"));
            } else if (job != null) {
                job.onNotice(source, untagged(notice));
            }
        }

        private void fail(GatunException cause) {
            Listener job = listener;
            if (job != null) {
                job.onFailure(cause);
            }
            failure.completeExceptionally(cause);
        }

        @Override
        public void close() {
            listener = null;
        }

        /** Answers every exchange that others still start, until all have left and are in step again. */
        void awaitOthers() {
            await(lastExchange);
            boolean allLeft;
            do {
                allLeft = Stages.this.allgather(new byte[] {LEFT}).stream().allMatch(theirs -> theirs[0] == LEFT);
            } while (!allLeft);
        }
    }
}
