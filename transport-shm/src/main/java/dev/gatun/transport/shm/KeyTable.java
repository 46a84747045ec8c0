package dev.gatun.transport.shm;

import dev.gatun.transport.spi.Registration;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.util.ArrayDeque;

/**
 * Makes a key stop working when its registration closes. A key is the offset of a word in the owner's heap and the
 * serial number that the word holds for as long as the registration lasts. Thread-safe.
 */
final class KeyTable {
    private static final VarHandle WORD = ValueLayout.JAVA_LONG.varHandle();
    private static final int BLOCK_BYTES = 4096;

    private final ShmHeap heap;
    private final ArrayDeque<Long> unused = new ArrayDeque<>();
    private long lastSerial;

    KeyTable(ShmHeap heap) {
        this.heap = heap;
    }

    static boolean isLive(MemorySegment ownersHeap, long key0, long key1) {
        return (long) WORD.getAcquire(ownersHeap, key0) == key1;
    }

    synchronized Registration register() {
        if (unused.isEmpty()) {
            long block = heap.take(BLOCK_BYTES);
            for (long word = block; word < block + BLOCK_BYTES; word += Long.BYTES) {
                unused.add(word);
            }
        }
        long word = unused.remove();
        WORD.setRelease(heap.own(), word, ++lastSerial);
        return new Key(this, word, lastSerial);
    }

    private synchronized void withdraw(long word) {
        WORD.setVolatile(heap.own(), word, 0L);
        unused.add(word);
    }

    private record Key(KeyTable table, long key0, long key1) implements Registration {
        @Override
        public void close() {
            table.withdraw(key0);
        }
    }
}
