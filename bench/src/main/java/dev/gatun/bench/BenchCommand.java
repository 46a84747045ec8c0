package dev.gatun.bench;

import dev.gatun.bench.osu.BenchOptions;
import dev.gatun.bench.osu.Pace;
import dev.gatun.bench.osu.Plan;
import dev.gatun.bench.osu.Sweep;
import dev.gatun.bench.report.Report;
import dev.gatun.collectives.Communicator;
import dev.gatun.launch.LocalLauncher;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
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

    @Override
    public Integer call() {
        if (!LocalLauncher.isRank()) {
            Plan _ = plan(job.ranks());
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
            plan = plan(world.size());
        } catch (ParameterException wrong) {
            if (world.rank() == 0) {
                throw wrong;
            }
            return ExitCode.USAGE;
        }
        Report report = new Sweep(
                        world,
                        plan,
                        pace,
                        command.commandLine().getOut(),
                        command.commandLine().getErr())
                .run();
        return report.hasFailed() && world.rank() == 0 ? ExitCode.SOFTWARE : ExitCode.OK;
    }

    private Plan plan(int ranks) {
        return Usage.checked(
                command, () -> options.plan(ranks, command.commandLine().getParseResult()));
    }
}
