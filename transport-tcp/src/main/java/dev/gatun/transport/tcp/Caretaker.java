package dev.gatun.transport.tcp;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The thread that {@link Connection#tend tends} connections, so that a message leaves even if its sender goes off to
 * compute. It ticks while there is demand, since waking it for each message would cost more than batching saves.
 */
final class Caretaker {
    private static final long TICK_NANOS = 1_000_000;
    private static final int TICKS_BEFORE_DOZING = 20;

    /** For a peer that has taken nothing for a while. */
    private static final long DOZE_NANOS = 20_000_000;

    private final Set<Connection> connections = ConcurrentHashMap.newKeySet();
    private volatile boolean called;
    private volatile boolean dozing = true;
    private volatile boolean closed;
    private @Nullable Thread thread;

    void add(Connection connection) {
        connections.add(connection);
    }

    void remove(Connection connection) {
        connections.remove(connection);
    }

    /** Has the connections tended within about a millisecond. Nearly free while the thread is ticking. */
    void call() {
        if (!called) {
            called = true;
            if (dozing) {
                wake();
            }
        }
    }

    private synchronized void wake() {
        if (thread == null && !closed) {
            thread = Thread.ofPlatform().name("gatun-tcp-caretaker").daemon().start(this::run);
        }
        LockSupport.unpark(thread);
    }

    private void run() {
        boolean unfinished = false;
        for (int idleTicks = 0; !closed; ) {
            // Written before "called" is read, as call() does the reverse: one of the two sees the other.
            dozing = idleTicks >= TICKS_BEFORE_DOZING;
            if (dozing && !called) {
                LockSupport.parkNanos(unfinished ? DOZE_NANOS : Long.MAX_VALUE);
            } else {
                LockSupport.parkNanos(TICK_NANOS);
            }
            idleTicks = called ? 0 : Math.min(idleTicks + 1, TICKS_BEFORE_DOZING);
            called = false;
            unfinished = false;
            for (Connection connection : connections) {
                unfinished |= connection.tend();
            }
        }
    }

    void close() {
        closed = true;
        wake();
    }
}
