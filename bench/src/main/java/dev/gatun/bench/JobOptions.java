package dev.gatun.bench;

import dev.gatun.launch.LocalLauncher;
import dev.gatun.transport.Settings;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The options of every subcommand that runs as a job, and the starting of its ranks. */
final class JobOptions {
    private static final int DEFAULT_RANKS = 2;
    private static final List<String> TRANSPORTS = List.of("auto", "shm", "tcp", "verbs", "ugni");

    @Spec(Spec.Target.MIXEE)
    private CommandSpec command;

    @Option(
            names = {"-n", "-np", "--ranks"},
            paramLabel = "RANKS",
            description = "Ranks to start on this host (default: 2). Under srun, mpirun or mpiexec, none is started.")
    private @Nullable Integer ranks;

    @Option(names = "--transport", paramLabel = "NAME", description = "auto (default), shm, tcp, verbs or ugni.")
    private @Nullable String transport;

    /** {@return how many ranks {@link #launch} starts} */
    int ranks() {
        return ranks == null ? DEFAULT_RANKS : ranks;
    }

    /** {@return whether {@code -n} was given} */
    boolean hasRanks() {
        return ranks != null;
    }

    /** {@return the environment's settings, with the transport that was asked for} */
    Settings settings() {
        Settings settings = Settings.fromEnvironment();
        if (transport == null) {
            return settings;
        }
        if (!TRANSPORTS.contains(transport.strip().toLowerCase(Locale.ROOT))) {
            throw Usage.wrong(
                    command, "--transport cannot be '" + transport + "': choose from " + String.join(", ", TRANSPORTS));
        }
        return settings.with(Settings.TRANSPORT, transport);
    }

    /** Refuses a {@code -n} that contradicts the job that another launcher started. */
    void requireSize(int size) {
        if (ranks != null && ranks != size) {
            throw Usage.wrong(command, "-n is " + ranks + ", but the launcher started " + size + " ranks; drop -n");
        }
    }

    /** Runs this same command line on local ranks. {@return the job's exit status} */
    int launchSelf() {
        return launch(LocalLauncher.of(
                Main.class.getName(),
                command.root().commandLine().getParseResult().originalArgs()));
    }

    /** Runs a program on local ranks. {@return the job's exit status} */
    int launch(LocalLauncher launcher) {
        return Usage.checked(command, () -> withTransport(launcher).run(ranks()));
    }

    /** {@return {@code launcher}, told of the transport that was asked for} */
    LocalLauncher withTransport(LocalLauncher launcher) {
        String name = settings().get(Settings.TRANSPORT);
        // A property, because that outranks the variable and a property from GATUN_JAVA_OPTS.
        return transport == null ? launcher : launcher.jvmOptions(List.of("-Dgatun.transport=" + name));
    }
}
