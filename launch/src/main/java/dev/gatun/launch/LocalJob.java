package dev.gatun.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.gatun.launch.LineForwarder.Mode;
import dev.gatun.launch.control.Hub;
import dev.gatun.launch.control.JobKey;
import dev.gatun.launch.join.LaunchSettings;
import dev.gatun.transport.GatunException;
import dev.gatun.transport.Settings;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;

/** One run of the local launcher: starts the ranks, hosts their hub, and sees to it that they all end. */
final class LocalJob implements Hub.Supervisor {
    /** From SIGTERM to SIGKILL. */
    private static final Duration TERMINATION = Duration.ofSeconds(1);

    /** A dead rank's connection closes just before its status can be read. */
    private static final long STATUS_DELAY_MILLIS = 500;

    private final int size;
    private final Settings settings;
    private final LineSink out;
    private final LineSink err;
    private final List<LineForwarder> forwarders = new ArrayList<>();
    private final CountDownLatch finished = new CountDownLatch(1);

    // Guarded by this.
    private final List<Process> processes = new ArrayList<>();
    /** A failing rank leaves the job before those that fail because of it, but may well exit after them. */
    private final Set<Integer> departures = new LinkedHashSet<>();
    /** Of the ranks that ended by themselves. */
    private final Map<Integer, Integer> statuses = new HashMap<>();

    private boolean failing;
    private long endAtNanos;
    private String reasonToEnd = "";
    private boolean ending;
    private boolean outputLost;

    LocalJob(int size, Settings settings, OutputStream out, OutputStream err) {
        this.size = size;
        this.settings = settings;
        Object lock = new Object();
        this.out = new LineSink(out, lock);
        this.err = new LineSink(err, lock);
    }

    int run(ProcessBuilder rank) {
        String secret = JobKey.randomText();
        InetSocketAddress loopback = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        Thread onShutdown = new Thread(this::endForShutdown, "gatun-shutdown");
        Runtime.getRuntime().addShutdownHook(onShutdown);
        try (Hub hub = Hub.listen(loopback, size, JobKey.of(secret), settings, this)) {
            Map<String, String> environment = rank.environment();
            environment.put(LaunchSettings.LAUNCHER.variable(), "local");
            environment.put(LaunchSettings.SIZE.variable(), String.valueOf(size));
            environment.put(LaunchSettings.RENDEZVOUS.variable(), "localhost:" + hub.port());
            environment.put(LaunchSettings.SECRET_VARIABLE, secret);
            try {
                for (int next = 0; next < size; next++) {
                    start(next, rank, hub);
                }
                hub.start();
                awaitEnd();
            } finally {
                endRanks();
            }
            for (LineForwarder forwarder : forwarders) {
                forwarder.finish();
            }
            return conclude();
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            return 130;
        } finally {
            finished.countDown();
            Hub.removeShutdownHook(onShutdown);
        }
    }

    private synchronized void start(int rank, ProcessBuilder builder, Hub hub) {
        if (ending) {
            return;
        }
        builder.environment().put(LaunchSettings.RANK.variable(), String.valueOf(rank));
        builder.redirectInput(rank == 0 ? Redirect.INHERIT : Redirect.from(new File("/dev/null")));
        Process process;
        try {
            process = builder.start();
        } catch (IOException e) {
            throw new GatunException("cannot start rank " + rank + ": " + e.getMessage(), e);
        }
        processes.add(process);
        Mode mode = size == 1 ? Mode.IMMEDIATE : Mode.LINES;
        forward(new LineForwarder(process.getInputStream(), out, mode, this::outputFailed));
        forward(new LineForwarder(process.getErrorStream(), err, Mode.DIAGNOSTICS, this::outputFailed));
        Thread watcher = new Thread(() -> watch(rank, process, hub), "gatun-rank-" + rank);
        watcher.setDaemon(true);
        watcher.start();
    }

    private void forward(LineForwarder forwarder) {
        forwarders.add(forwarder);
        forwarder.start();
    }

    private void watch(int rank, Process process, Hub hub) {
        try {
            int status = process.waitFor();
            hub.rankExited(rank, status != 0, describe(status));
            exited(rank, status);
        } catch (InterruptedException e) {
            throw new AssertionError("nobody else holds this thread", e);
        }
    }

    private synchronized void exited(int rank, int status) {
        if (!ending) {
            departures.add(rank);
            statuses.put(rank, status);
            if (status != 0) {
                endWithin(settings.get(LaunchSettings.GRACE), "rank " + rank + " " + describe(status));
            }
            notifyAll();
        }
    }

    @Override
    public synchronized void departed(int rank) {
        departures.add(rank);
    }

    @Override
    public void aborted(int rank, String reason) {
        endWithin(settings.get(LaunchSettings.GRACE), "rank " + rank + " " + reason);
    }

    @Override
    public String describeLoss(int rank) {
        Process process;
        synchronized (this) {
            process = processes.get(rank);
        }
        try {
            if (process.waitFor(STATUS_DELAY_MILLIS, MILLISECONDS)) {
                int status = process.exitValue();
                return describe(status) + (status == 0 ? " without closing its Communicator" : "");
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
        return "died";
    }

    private synchronized void outputFailed(IOException failure) {
        outputLost = true;
        endWithin(Duration.ZERO, "cannot write the ranks' output: " + failure.getMessage());
    }

    private synchronized void endWithin(Duration time, String reason) {
        if (!failing) {
            failing = true;
            endAtNanos = System.nanoTime() + time.toNanos();
            reasonToEnd = reason;
            notifyAll();
        }
    }

    private synchronized void awaitEnd() throws InterruptedException {
        while (statuses.size() < size && !ending) {
            if (!failing) {
                wait();
            } else if (endAtNanos - System.nanoTime() > 0) {
                NANOSECONDS.timedWait(this, endAtNanos - System.nanoTime());
            } else {
                return;
            }
        }
    }

    /** Ends the ranks that are still running, and whatever they started. */
    private void endRanks() {
        List<Process> running = new ArrayList<>();
        synchronized (this) {
            ending = true;
            notifyAll();
            for (Process process : processes) {
                if (process.isAlive()) {
                    running.add(process);
                }
            }
        }
        // Through handles, because Process.destroy would also close the pipes and lose the last output.
        List<ProcessHandle> victims = new ArrayList<>();
        for (Process process : running) {
            victims.add(process.toHandle());
            victims.addAll(process.descendants().toList());
        }
        if (!victims.isEmpty()) {
            victims.forEach(ProcessHandle::destroy);
            awaitExit(running);
            victims.forEach(ProcessHandle::destroyForcibly);
            awaitExit(running);
        }
    }

    private static void awaitExit(List<Process> running) {
        long deadline = System.nanoTime() + TERMINATION.toNanos();
        try {
            for (Process process : running) {
                process.waitFor(deadline - System.nanoTime(), NANOSECONDS);
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private void endForShutdown() {
        endWithin(Duration.ZERO, "interrupted");
        endRanks();
        try {
            boolean _ = finished.await(TERMINATION.toNanos(), NANOSECONDS);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private int conclude() {
        int status = 0;
        String report;
        synchronized (this) {
            report = reasonToEnd;
            for (int rank : departures) {
                status = statuses.getOrDefault(rank, 0);
                if (status != 0) {
                    report = "rank " + rank + " " + describe(status);
                    break;
                }
            }
            int ended = size - statuses.size();
            if (ended > 0) {
                report += "; ended " + ended + (ended == 1 ? " rank that was" : " ranks that were") + " still running";
            }
            if (status == 0 && (ended > 0 || outputLost)) {
                status = 1;
            }
        }
        if (status != 0) {
            byte[] line = ("gatun: " + report + "\n").getBytes(UTF_8);
            try {
                err.write(this, line, 0, line.length);
            } catch (IOException _) {
                // There is nowhere left to say it; the status still tells.
            }
        }
        return status;
    }

    /** Java reports death by a signal as 128 plus its number, like a shell. */
    private static String describe(int status) {
        return status > 128 && status <= 128 + 64
                ? "was killed by signal " + (status - 128)
                : "exited with status " + status;
    }
}
