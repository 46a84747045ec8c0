package dev.gatun.bench;

import dev.gatun.bench.report.Info;
import dev.gatun.bench.report.Json;
import dev.gatun.launch.LocalLauncher;
import dev.gatun.transport.Job;
import dev.gatun.transport.Settings;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "info",
        description = {
            "Lists transports, devices, limits and settings, and says why a transport is unusable.",
            "With -n, or under a launcher, it also shows the transport between each pair of ranks."
        })
final class InfoCommand implements Callable<Integer> {
    private static final Path STANDARD_OUTPUT = Path.of("-");

    @Spec
    private CommandSpec command;

    @Mixin
    private JobOptions job;

    @Option(
            names = "--json",
            arity = "0..1",
            fallbackValue = "-",
            paramLabel = "FILE",
            description = "Also save it as JSON; with no FILE, print only JSON.")
    private @Nullable Path json;

    @Override
    public Integer call() {
        Settings settings = job.settings();
        if (LocalLauncher.isRank()) {
            try (Job joined = Job.join(settings)) {
                job.requireSize(joined.size());
                List<Info.Route> routes = Info.routesOf(joined);
                return joined.rank() == 0 ? show(settings, routes) : ExitCode.OK;
            }
        }
        Usage.requireWritable(command, "--json", STANDARD_OUTPUT.equals(json) ? null : json);
        return job.hasRanks() ? job.launchSelf() : show(settings, null);
    }

    private int show(Settings settings, @Nullable List<Info.Route> routes) {
        Info info = Info.gather(Main.version(), settings, routes);
        PrintWriter out = command.commandLine().getOut();
        if (STANDARD_OUTPUT.equals(json)) {
            out.print(Json.text(info));
            out.flush();
            return ExitCode.OK;
        }
        info.print(out);
        if (json != null) {
            Json.write(info, json);
        }
        return ExitCode.OK;
    }
}
