package dev.gatun.bench;

import dev.gatun.launch.LocalLauncher;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "run", description = "Runs a program as the ranks of a job, and passes on the first failing status.")
final class RunCommand implements Callable<Integer> {
    @Spec
    private CommandSpec command;

    @Mixin
    private JobOptions job;

    @Option(
            names = {"-cp", "-classpath", "--class-path"},
            paramLabel = "PATH",
            description = "The program's class path. Gatun's own jars are always there.")
    private List<String> classPath = new ArrayList<>();

    @Option(names = "-J", paramLabel = "FLAG", description = "A flag for each rank's JVM, such as -J-Xmx4g.")
    private List<String> jvmOptions = new ArrayList<>();

    @Parameters(index = "0", paramLabel = "MAIN", description = "A class, a jar or a .java file.")
    private String main;

    @Parameters(index = "1..*", paramLabel = "ARGS", description = "The program's arguments.")
    private List<String> arguments = new ArrayList<>();

    @Override
    public Integer call() {
        LocalLauncher launcher = Usage.checked(command, () -> LocalLauncher.of(main, arguments));
        classPath.forEach(launcher::classPath);
        launcher.jvmOptions(jvmOptions);
        if (LocalLauncher.isRank()) {
            job.withTransport(launcher).becomeRank();
        }
        return job.launch(launcher);
    }
}
