package dev.gatun.transport.spi;

import dev.gatun.transport.Settings;
import java.net.InetAddress;
import java.util.Optional;

/** What a device knows of the rank that opens it. Thread-safe. */
public interface Member {
    /** {@return this rank in the whole job} */
    int rank();

    /** {@return the number of ranks in the whole job} */
    int size();

    /** {@return whether every rank shares this one's kernel and network, so that loopback reaches them all} */
    boolean isSingleHost();

    /** {@return {@link Bootstrap#secret}} */
    byte[] secret();

    /** {@return {@link Bootstrap#localAddress}} */
    Optional<InetAddress> localAddress();

    /** {@return the job's settings} */
    Settings settings();

    /** {@return whether the job has failed, so that nothing is worth waiting for} */
    default boolean hasFailed() {
        return false;
    }
}
