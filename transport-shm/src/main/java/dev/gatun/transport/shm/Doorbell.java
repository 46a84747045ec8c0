package dev.gatun.transport.shm;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;

/**
 * The word on which one rank sleeps. A sender reads it after publishing, with no fence, which would cost every message
 * a cache miss. So the sleeper raises it one poll before it sleeps, and always sleeps with a timeout: if the two ever
 * pass each other, a message is late rather than lost.
 */
final class Doorbell {
    private static final VarHandle WORD = ValueLayout.JAVA_INT.varHandle();
    private static final int AWAKE = 0;
    private static final int SLEEPING = 1;

    private final MemorySegment word;

    Doorbell(MemorySegment word) {
        this.word = word;
    }

    void ring() {
        if ((int) WORD.getOpaque(word, 0L) != AWAKE) {
            wakeSleeper();
        }
    }

    private void wakeSleeper() {
        if ((int) WORD.getAndSet(word, 0L, AWAKE) != AWAKE) {
            Futex.wake(word.address());
        }
    }

    void sleep(long nanos, MemorySegment timeout) {
        if ((int) WORD.getAndSet(word, 0L, SLEEPING) == SLEEPING) {
            Futex.await(word.address(), SLEEPING, nanos, timeout);
        }
    }
}
