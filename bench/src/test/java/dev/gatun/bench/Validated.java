package dev.gatun.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.bench.validate.Effort;
import dev.gatun.launch.Rendezvous;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Bootstrap;
import dev.gatun.transport.spi.TransportProvider;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** What {@code gatun validate} did on ranks that are threads, with small sizes and short timings. */
record Validated(int status, String out, String err) {
    private static final Effort SLIGHT = new Effort(256 << 10, 0, Duration.ofNanos(300_000), Duration.ofMillis(5));

    static Validated run(int ranks, List<TransportProvider> transports, String... options) throws Exception {
        return run(ranks, _ -> transports, options);
    }

    static Validated run(int ranks, IntFunction<List<TransportProvider>> transportsOfRank, String... options)
            throws Exception {
        String[] args = Stream.concat(Stream.of("validate"), Stream.of(options)).toArray(String[]::new);
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        InetSocketAddress address = freeLoopbackAddress();
        ExecutorService threads =
                Executors.newCachedThreadPool(Thread.ofPlatform().daemon().factory());
        List<Future<Integer>> statuses = new ArrayList<>();
        for (int next = 0; next < ranks; next++) {
            int rank = next;
            ValidateCommand command = (ValidateCommand) Main.commandLine(args)
                    .setOut(new PrintWriter(out, true))
                    .setErr(new PrintWriter(err, true))
                    .parseArgs(args)
                    .subcommand()
                    .commandSpec()
                    .userObject();
            statuses.add(threads.submit(() -> {
                try (Bootstrap launch = Rendezvous.join(address, rank, ranks, new byte[0], Settings.defaults())) {
                    return command.runRank(launch, transportsOfRank.apply(rank), SLIGHT);
                }
            }));
        }
        threads.shutdown();
        int status = statuses.getFirst().get();
        for (Future<Integer> other : statuses) {
            assertThat(other.get()).as("every rank's status").isEqualTo(status);
        }
        return new Validated(status, out.toString(), err.toString());
    }

    private static InetSocketAddress freeLoopbackAddress() throws Exception {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return (InetSocketAddress) socket.getLocalSocketAddress();
        }
    }

    /** {@return the table's failures, with single spaces and without the host's name} The run must have failed. */
    List<String> failures() {
        assertThat(status).as(out).isEqualTo(1);
        assertThat(out).contains("-> ", "FAILED: ");
        return out.lines()
                .filter(line -> line.contains(" FAIL "))
                .map(line -> line.replaceAll("(rank \\d+) \\(\\S+\\)", "$1").replaceAll(" +", " "))
                .toList();
    }
}
