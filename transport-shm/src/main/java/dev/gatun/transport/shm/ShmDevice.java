package dev.gatun.transport.shm;

import dev.gatun.transport.spi.Device;
import dev.gatun.transport.spi.Member;
import dev.gatun.transport.spi.Receiver;
import dev.gatun.transport.spi.SharedHeap;
import dev.gatun.transport.spi.Transport;
import java.util.Optional;

/** What a rank's channels share: its heap and the keys to it. */
final class ShmDevice implements Device {
    /** Half of what a process can address, shared between the heaps of all the ranks that one host could hold. */
    private static final long ADDRESS_SPACE_BYTES = 1L << 46;

    private static final int MOST_RANKS_PER_HOST = 512;

    private final ShmHeap heap;
    private final KeyTable keys;

    ShmDevice(Member member) {
        long bytes = member.settings().get(ShmSettings.HEAP_SIZE);
        if (bytes == 0) {
            bytes = Math.min(
                    HostMemory.totalBytes(), ADDRESS_SPACE_BYTES / Math.min(member.size(), MOST_RANKS_PER_HOST));
        }
        heap = new ShmHeap(member.rank(), Math.ceilDiv(bytes, Posix.PAGE_BYTES) * Posix.PAGE_BYTES);
        keys = new KeyTable(heap);
    }

    @Override
    public Transport openTransport(int rank, int size, int reached, Receiver receiver) {
        return new ShmTransport(heap, keys, rank, size, reached, receiver);
    }

    @Override
    public Optional<SharedHeap> sharedHeap() {
        return Optional.of(heap);
    }

    @Override
    public void close() {
        heap.close();
    }
}
