package dev.gatun.transport.spi;

import dev.gatun.transport.GatunException;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * One rank's link to the rest of its job, outside any transport: how ranks find each other and learn of a death. It
 * works whether or not the rank is polling. Thread-safe.
 */
public interface Bootstrap extends AutoCloseable {
    /** Raised whenever the bytes that ranks exchange change meaning, through a bootstrap or a transport. */
    int PROTOCOL_VERSION = 1;

    /** {@return this rank, from 0} */
    int rank();

    /** {@return the number of ranks} */
    int size();

    /** {@return bytes that only the ranks of this job know, and that differ from job to job} Never log them. */
    byte[] secret();

    /** {@return the local address that reached the rendezvous, if that went over a network} */
    default Optional<InetAddress> localAddress() {
        return Optional.empty();
    }

    /**
     * Contributes to the job's next exchange; every rank makes the same number of calls. The result holds each rank's
     * bytes in rank order. It fails with a {@link GatunException}, and never stays pending, once the job has failed
     * or a rank has left without contributing.
     */
    CompletableFuture<List<byte[]>> allgather(byte[] mine);

    /**
     * Passes a short notice to the listener of each of {@code ranks} that is still there, even if we close next. It may
     * overtake an earlier notice or the result of an exchange.
     */
    void tell(int[] ranks, byte[] notice);

    /** Sets the one listener. A failure that came earlier is reported to it at once. */
    void listen(Listener listener);

    /** Fails the job: each other rank's listener gets a {@code PeerFailedException(rank(), reason)}. */
    void abort(String reason);

    /** Leaves the job in good order, in bounded time. A rank that ends without this has died. */
    @Override
    void close();

    /** Receives events on any thread, and returns quickly. */
    interface Listener {
        /** A rank died or aborted, or the launcher is gone. */
        void onFailure(GatunException failure);

        /** Rank {@code source} called {@link Bootstrap#tell}. */
        void onNotice(int source, byte[] notice);
    }
}
