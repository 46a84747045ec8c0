package dev.gatun.transport.tcp;

import dev.gatun.transport.GatunException;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** A thread that waits for sockets and timers. Once it has started, other threads only post, check and close. */
final class EventLoop {
    /** No turn counts for longer on the clock, so that a pause of this process times nobody else out. */
    private static final long LONGEST_TURN_MILLIS = 500;

    private static final long NANOS_PER_MILLI = 1_000_000;
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(2);

    record Timer(long dueNanos, Runnable action) {}

    private final Selector selector = Selector.open();
    private final Thread thread =
            Thread.ofPlatform().name("gatun-tcp-switchboard").daemon().unstarted(this::run);
    private final Queue<Runnable> posted = new ConcurrentLinkedQueue<>();
    private final Queue<Timer> timers = new PriorityQueue<>(Comparator.comparingLong(Timer::dueNanos));
    private long clockNanos;
    private long lastSeenNanos = System.nanoTime();
    private volatile boolean closed;
    private volatile @Nullable Throwable failure;

    EventLoop() throws IOException {}

    void start() {
        thread.start();
    }

    void post(Runnable action) {
        posted.add(action);
        selector.wakeup();
    }

    Timer after(Duration delay, Runnable action) {
        Timer timer = new Timer(nowNanos() + delay.toNanos(), action);
        timers.add(timer);
        return timer;
    }

    void cancel(Timer timer) {
        timers.remove(timer);
    }

    long nowNanos() {
        long seen = System.nanoTime();
        clockNanos += Math.min(seen - lastSeenNanos, 2 * LONGEST_TURN_MILLIS * NANOS_PER_MILLI);
        lastSeenNanos = seen;
        return clockNanos;
    }

    /** Runs {@code onReady}, in place of any earlier action, whenever {@code channel} is ready for {@code ops}. */
    void watch(SelectableChannel channel, int ops, Runnable onReady) throws ClosedChannelException {
        channel.register(selector, ops, onReady);
    }

    /** Gives up a channel for good; all others are closed with the loop. */
    void release(SelectableChannel channel) {
        SelectionKey key = channel.keyFor(selector);
        if (key != null) {
            key.cancel();
        }
    }

    void checkHealthy() {
        Throwable cause = failure;
        if (cause != null) {
            throw new GatunException("the thread that makes TCP connections has failed: " + cause, cause);
        }
    }

    private void run() {
        try {
            while (!closed) {
                selector.select(EventLoop::dispatch, waitMillis());
                for (Runnable action; (action = posted.poll()) != null; ) {
                    action.run();
                }
                while (!timers.isEmpty() && timers.element().dueNanos <= nowNanos()) {
                    timers.remove().action.run();
                }
            }
        } catch (IOException | RuntimeException | Error e) {
            failure = e;
        } finally {
            closeAll();
        }
    }

    private long waitMillis() {
        Timer next = timers.peek();
        return next == null
                ? 0
                : Math.clamp(Math.ceilDiv(next.dueNanos - nowNanos(), NANOS_PER_MILLI), 1, LONGEST_TURN_MILLIS);
    }

    private static void dispatch(SelectionKey key) {
        if (key.isValid()) {
            ((Runnable) key.attachment()).run();
        }
    }

    private void closeAll() {
        selector.keys().stream().filter(SelectionKey::isValid).forEach(key -> Sockets.close(key.channel()));
        Sockets.close(selector);
    }

    void close() {
        if (thread.getState() == Thread.State.NEW) {
            closeAll();
            return;
        }
        closed = true;
        selector.wakeup();
        try {
            thread.join(STOP_TIMEOUT);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
