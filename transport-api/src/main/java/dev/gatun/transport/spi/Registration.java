package dev.gatun.transport.spi;

/** Memory that one {@link Transport} can reach. Used and closed by that transport's thread, before the transport. */
public interface Registration extends AutoCloseable {
    /** {@return the first word of the key that a peer's transport needs, beside our address, to reach the memory} */
    long key0();

    /** {@return the second word of that key} */
    long key1();

    /** Makes the key useless. No transfer of ours is using the memory. */
    @Override
    void close();
}
