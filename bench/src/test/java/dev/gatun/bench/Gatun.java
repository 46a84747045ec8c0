package dev.gatun.bench;

import dev.gatun.bench.osu.Pace;
import dev.gatun.collectives.Communicator;
import dev.gatun.transport.Job;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.TransportProvider;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import picocli.CommandLine;

/** What the command did when run inside the test's JVM. Command lines are split at spaces. */
record Gatun(int status, String out, String err) {
    private static final Pace HASTY = new Pace(Duration.ZERO, Duration.ofNanos(20_000), Duration.ofNanos(200_000));

    /** Runs a command that starts no ranks. */
    static Gatun run(String line) {
        return run(line.isEmpty() ? new String[0] : line.split(" "));
    }

    static Gatun run(String... args) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int status = command(args, out, err).execute(args);
        return new Gatun(status, out.toString(), err.toString());
    }

    /** Runs {@code gatun bench} on ranks that are threads. */
    static Gatun bench(int ranks, String line) {
        return bench(ranks, Job.installedTransports(), line);
    }

    static Gatun bench(int ranks, List<TransportProvider> transports, String line) {
        String[] args = ("bench " + line).split(" ");
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        AtomicInteger status = new AtomicInteger();
        Job.runThreads(ranks, Settings.defaults(), transports, job -> {
            BenchCommand bench = (BenchCommand) command(args, out, err)
                    .parseArgs(args)
                    .subcommand()
                    .commandSpec()
                    .userObject();
            status.accumulateAndGet(bench.runRank(Communicator.open(job), HASTY), Math::max);
        });
        return new Gatun(status.get(), out.toString(), err.toString());
    }

    private static CommandLine command(String[] args, StringWriter out, StringWriter err) {
        return Main.commandLine(args).setOut(new PrintWriter(out, true)).setErr(new PrintWriter(err, true));
    }

    /** {@return the cells of each row of the table} */
    List<List<String>> rows() {
        return out.lines()
                .filter(line -> line.matches("\\d.*"))
                .map(line -> List.of(line.split(" +")))
                .toList();
    }

    List<Long> sizes() {
        return rows().stream().map(row -> Long.valueOf(row.getFirst())).toList();
    }
}
