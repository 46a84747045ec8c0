package dev.gatun.bench.cost;

import dev.gatun.collectives.Communicator;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Prints the share of a core that a rank's whole process uses once it has waited 100 ms for a message.
 *
 * <pre>gatun run -n 2 dev.gatun.bench.cost.WaitingCpu</pre>
 */
public final class WaitingCpu {
    private static final Duration SETTLING = Duration.ofMillis(100);

    /** The kernel reports CPU time in hundredths of a second, so this resolves 0.2% of a core. */
    private static final Duration WATCHED = Duration.ofSeconds(5);

    private WaitingCpu() {}

    /** Runs one rank: rank 0 is late, and the others wait for it. */
    public static void main(String[] args) throws InterruptedException {
        try (Communicator world = Communicator.open()) {
            MemorySegment message = world.allocate(Long.BYTES);
            Duration _ = cpuTime();
            world.barrier();
            if (world.rank() == 0) {
                Thread.sleep(SETTLING.plus(WATCHED));
                for (int rank = 1; rank < world.size(); rank++) {
                    world.send(message, rank, 0);
                }
            } else {
                CompletableFuture<Duration> settled = CompletableFuture.supplyAsync(
                        WaitingCpu::cpuTime,
                        CompletableFuture.delayedExecutor(SETTLING.toMillis(), TimeUnit.MILLISECONDS));
                world.receive(message, 0, 0);
                double share = (double) cpuTime().minus(settled.join()).toNanos() / (double) WATCHED.toNanos();
                System.out.printf(
                        Locale.ROOT, "rank %d used %.1f%% of a core while waiting%n", world.rank(), 100 * share);
            }
        }
    }

    private static Duration cpuTime() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    }
}
