package dev.gatun.transport;

/** Where an operation's bytes are in the peer. Mutable and reused. */
final class RemoteMemory {
    /** The peer's region or operation, for requests to its CPU. */
    long id;

    /** Where the bytes start in that region. */
    long offset;

    /** Where they start in the peer's address space, or 0 if the transport cannot reach them. */
    long address;

    long key0;
    long key1;

    boolean isReachable() {
        return address != 0;
    }

    void set(long id, long offset, long address, long key0, long key1) {
        this.id = id;
        this.offset = offset;
        this.address = address;
        this.key0 = key0;
        this.key1 = key1;
    }
}
