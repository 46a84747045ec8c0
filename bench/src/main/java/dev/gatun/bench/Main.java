package dev.gatun.bench;

import dev.gatun.transport.GatunException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code gatun} command. Results go to standard output and all else to standard error. */
@Command(
        name = "gatun",
        description = "Measures links, and runs programs that use Gatun.",
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        scope = ScopeType.INHERIT,
        sortOptions = false,
        usageHelpWidth = 100,
        exitCodeListHeading = "%nExit status:%n",
        exitCodeList = {"0:success", "1:failure", "2:wrong usage"})
public final class Main {
    private static final List<Class<?>> SUBCOMMANDS = List.of(
            BenchCommand.class,
            RunCommand.class,
            InfoCommand.class,
            ValidateCommand.class,
            PlotCommand.class,
            JmhCommand.class,
            CompletionCommand.class);

    private Main() {}

    /** Runs the command and exits with its status. */
    public static void main(String[] args) {
        System.exit(commandLine(args).execute(args));
    }

    /** {@return the parser for {@code args}} Modelling a subcommand takes time, so one that is named stands alone. */
    static CommandLine commandLine(String... args) {
        List<Class<?>> named = SUBCOMMANDS.stream()
                .filter(type -> args.length > 0
                        && type.getAnnotation(Command.class).name().equals(args[0]))
                .toList();
        CommandLine gatun = new CommandLine(new Main());
        for (Class<?> subcommand : named.isEmpty() ? SUBCOMMANDS : named) {
            gatun.addSubcommand(subcommand);
        }
        CommandLine run = gatun.getSubcommands().get("run");
        if (run != null) {
            run.setStopAtPositional(true);
        }
        CommandLine jmh = gatun.getSubcommands().get("jmh");
        if (jmh != null) {
            jmh.setUnmatchedOptionsArePositionalParams(true).setPosixClusteredShortOptionsAllowed(false);
        }
        return gatun.setExpandAtFiles(false)
                .setParameterExceptionHandler((wrong, _) -> refuse(wrong))
                .setExecutionExceptionHandler(Main::fail);
    }

    static String version() {
        return Objects.requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "unpackaged");
    }

    static int refuse(ParameterException wrong) {
        CommandLine command = wrong.getCommandLine();
        String name = command.getCommandSpec().qualifiedName();
        command.getErr().println(name + ": " + wrong.getMessage());
        if (command.getParent() == null && !(wrong instanceof UnmatchedArgumentException)) {
            command.usage(command.getErr());
        } else {
            UnmatchedArgumentException.printSuggestions(wrong, command.getErr());
            command.getErr().println("Try '" + name + " --help'.");
        }
        return ExitCode.USAGE;
    }

    /** Expected failures explain themselves; anything else is a bug, and keeps its stack trace. */
    private static int fail(Exception failure, CommandLine command, ParseResult parsed) throws Exception {
        if (!(failure instanceof GatunException || failure instanceof UncheckedIOException)) {
            throw failure;
        }
        command.getErr().println(command.getCommandSpec().qualifiedName() + ": " + failure.getMessage());
        return ExitCode.SOFTWARE;
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"gatun " + version()};
        }
    }
}
