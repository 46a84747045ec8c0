package dev.gatun.transport.spi;

import java.util.Optional;

/** What one rank's channels share of a transport, such as a device context or a listening socket. Thread-safe. */
public interface Device extends AutoCloseable {

    /**
     * Opens the transport of one channel. Different channels run on different threads and should share no lock.
     *
     * @param rank this rank in the channel
     * @param size the number of ranks in the channel; peers are numbered below it
     * @param reached how many of them this transport will be connected to, this rank included if it is
     */
    Transport openTransport(int rank, int size, int reached, Receiver receiver);

    /** {@return memory that the peers of this device map, if they can} Library buffers are then taken from it. */
    default Optional<SharedHeap> sharedHeap() {
        return Optional.empty();
    }

    /** Frees the device, after its transports are closed. */
    @Override
    void close();
}
