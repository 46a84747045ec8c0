package dev.gatun.launch.control;

import dev.gatun.transport.net.Secrets;
import dev.gatun.transport.spi.Bootstrap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A job of one rank, which needs no hub. */
public final class SingleRank implements Bootstrap {
    private final byte[] secret = Secrets.random(Secrets.HASH_BYTES);
    private volatile @Nullable Listener listener;

    @Override
    public int rank() {
        return 0;
    }

    @Override
    public int size() {
        return 1;
    }

    @Override
    public byte[] secret() {
        return secret.clone();
    }

    @Override
    public CompletableFuture<List<byte[]>> allgather(byte[] mine) {
        return CompletableFuture.completedFuture(List.of(mine.clone()));
    }

    @Override
    public void tell(int[] ranks, byte[] notice) {
        Listener current = listener;
        if (current != null && ranks.length > 0) {
            current.onNotice(0, notice.clone());
        }
    }

    @Override
    public void listen(Listener listener) {
        this.listener = listener;
    }

    /** There is no other rank to tell. */
    @Override
    public void abort(String reason) {}

    @Override
    public void close() {}
}
