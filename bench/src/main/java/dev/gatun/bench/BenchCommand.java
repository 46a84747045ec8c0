package dev.gatun.bench;

import dev.gatun.bench.osu.BenchOptions;
import dev.gatun.bench.osu.Pace;
import dev.gatun.bench.osu.Plan;
import dev.gatun.bench.osu.Sweep;
import dev.gatun.bench.report.Chart;
import dev.gatun.bench.report.Curve;
import dev.gatun.bench.report.Json;
import dev.gatun.bench.report.Report;
import dev.gatun.collectives.Communicator;
import dev.gatun.launch.LocalLauncher;
import java.nio.file.Path;
import java.util.Collections;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(name = "bench", description = "Runs a port of an OSU micro-benchmark and prints OSU's table.")
final class BenchCommand implements Callable<Integer> {
    @Spec
    private CommandSpec command;

    @Mixin
    private JobOptions job;

    @Mixin
    private BenchOptions options;

    @Option(names = "--json", paramLabel = "FILE", description = "Also save the results as JSON.")
    private @Nullable Path json;

    @Option(names = "--plot", paramLabel = "FILE.svg", description = "Also draw the results.")
    private @Nullable Path plot;

    @Option(names = "-v", versionHelp = true, hidden = true)
    @SuppressWarnings("UnusedVariable") // OSU's spelling of --version, which picocli acts on.
    private boolean version;

    @Override
    public Integer call() {
        if (!LocalLauncher.isRank()) {
            Plan _ = plan(job.ranks(), true);
            return job.launchSelf();
        }
        try (Communicator world = Communicator.open(job.settings())) {
            return runRank(world, Pace.STEADY);
        }
    }

    /** Does one rank's part. {@return its exit status} */
    int runRank(Communicator world, Pace pace) {
        Plan plan;
        try {
            job.requireSize(world.size());
            plan = plan(world.size(), world.rank() == 0);
        } catch (ParameterException wrong) {
            if (world.rank() == 0) {
                throw wrong;
            }
            return ExitCode.USAGE;
        }
        CommandLine streams = command.commandLine();
        Report report = new Sweep(world, plan, pace, streams.getOut(), streams.getErr()).run();
        if (world.rank() != 0) {
            // A failing status from here would have the launcher end rank 0 while it is saving.
            return ExitCode.OK;
        }
        if (json != null) {
            Json.write(report, json);
        }
        if (plot != null) {
            Chart.write(Curve.of(report, "Gatun, " + report.buffers() + " buffers"), null, plot);
        }
        return report.hasFailed() ? ExitCode.SOFTWARE : ExitCode.OK;
    }

    private Plan plan(int ranks, boolean saves) {
        Plan plan = Usage.checked(
                command, () -> options.plan(ranks, command.commandLine().getParseResult()));
        if (plot != null && (!plan.benchmark().hasSizes() || Collections.max(plan.sizes()) == 0)) {
            throw Usage.wrong(command, "--plot does not apply to " + plan.benchmark() + " without sizes above 0");
        }
        if (plot != null && plot.equals(json)) {
            throw Usage.wrong(command, "--json and --plot name the same file");
        }
        if (saves) {
            Usage.requireWritable(command, "--json", json);
            Usage.requireSvg(command, "--plot", plot);
        }
        return plan;
    }
}
