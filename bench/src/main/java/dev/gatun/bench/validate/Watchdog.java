package dev.gatun.bench.validate;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.Job;
import java.time.Duration;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Fails a job whose step never ends, as when a link drops everything, so that a health check cannot hang. */
final class Watchdog implements AutoCloseable {
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(
            1, Thread.ofPlatform().name("gatun-watchdog").daemon().factory());
    private final Job job;
    private final Duration timeout;
    private @Nullable ScheduledFuture<?> alarm;

    Watchdog(Job job, Duration timeout) {
        this.job = job;
        this.timeout = timeout;
        timer.setRemoveOnCancelPolicy(true);
    }

    /** Gives {@code step} the whole timeout. */
    void watch(String step) {
        set(step, timeout);
    }

    /** Waits longer for other ranks, so that one that is stuck speaks first and names its step. */
    void watchOthers() {
        set("the wait for the other ranks", timeout.multipliedBy(2));
    }

    private void set(String step, Duration limit) {
        if (alarm != null) {
            alarm.cancel(false);
        }
        alarm = timer.schedule(
                () -> job.abort(new GatunException(
                        step + " did not end within " + limit.toMillis() / 1000.0 + " s (--timeout)")),
                limit.toMillis(),
                TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
