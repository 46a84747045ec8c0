package dev.gatun.launch;

import dev.gatun.launch.join.Launch;
import dev.gatun.launch.join.LaunchSettings;
import dev.gatun.launch.libc.bindings.Libc;
import dev.gatun.transport.GatunException;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.NativeAccess;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Starts a program as the ranks of a job on this host, each in a JVM of its own.
 *
 * {@snippet :
 * int status = LocalLauncher.of("com.example.Train", List.of("--epochs", "3")).run(4);
 * }
 *
 * <p>Ranks get this JVM's class path, environment and {@code gatun.*} properties, and the flags in {@code
 * GATUN_JAVA_OPTS}. Rank 0 gets standard input. Not thread-safe.
 */
public final class LocalLauncher {
    /** More JVMs than one host can run: a slip of the keyboard, refused before it exhausts the machine. */
    private static final int MAX_RANKS = 4096;

    private static final Set<String> IDENTITY =
            Set.of("gatun.launcher", "gatun.rank", "gatun.size", "gatun.rendezvous");

    private final Program program;
    private final List<String> arguments;
    private final List<String> classPath = new ArrayList<>();
    private final List<String> jvmOptions = new ArrayList<>();
    private final Map<String, String> variables = new HashMap<>();
    private OutputStream out = new FileOutputStream(FileDescriptor.out);
    private OutputStream err = new FileOutputStream(FileDescriptor.err);

    private LocalLauncher(Program program, List<String> arguments) {
        this.program = program;
        this.arguments = List.copyOf(arguments);
    }

    /**
     * {@return a launcher for a program}
     *
     * @param main a class name, a jar with a {@code Main-Class}, or a {@code .java} file
     * @throws IllegalArgumentException if it is none of those
     */
    public static LocalLauncher of(String main, List<String> arguments) {
        return new LocalLauncher(Program.named(main), arguments);
    }

    /** {@return whether a launcher, this one or a cluster's, started this process as a rank} */
    public static boolean isRank() {
        return Launch.isRank(System.getenv(), Settings.fromEnvironment());
    }

    /** Adds entries, written as for {@code java -cp}, after this JVM's own. The default is that of {@code java}. */
    public LocalLauncher classPath(String entries) {
        classPath.add(entries);
        return this;
    }

    /** Adds flags for each rank's JVM. They win over the launcher's choices. */
    public LocalLauncher jvmOptions(List<String> options) {
        jvmOptions.addAll(options);
        return this;
    }

    /** Sets an environment variable for each rank. */
    public LocalLauncher environment(String name, String value) {
        variables.put(name, value);
        return this;
    }

    /** Sends the ranks' output to these streams, which stay open, in place of this process's own. */
    public LocalLauncher output(OutputStream out, OutputStream err) {
        this.out = out;
        this.err = err;
        return this;
    }

    /**
     * Runs the job and returns when every rank has ended and its output has been passed on. When a rank fails, the
     * others have the time of the {@code grace} setting to report it, and are then ended. Interrupting the calling
     * thread, or shutting down this JVM, ends the job at once.
     *
     * @return 0, or the status of the first rank to fail; 128 plus the number for a signal
     * @throws IllegalArgumentException if {@code ranks} is not from 1 to 4096
     * @throws GatunException if the ranks cannot be started
     */
    public int run(int ranks) {
        if (ranks < 1 || ranks > MAX_RANKS) {
            throw new IllegalArgumentException("the number of ranks must be from 1 to " + MAX_RANKS + ", not " + ranks);
        }
        ProcessBuilder rank = process(ranks);
        String grace = variables.get(LaunchSettings.GRACE.variable());
        Settings settings = Settings.fromEnvironment();
        return new LocalJob(ranks, grace == null ? settings : settings.with(LaunchSettings.GRACE, grace), out, err)
                .run(rank);
    }

    /**
     * Replaces this process with one rank of the program, for a process that {@linkplain #isRank is a rank} of another
     * launcher's job. Its process id and inherited descriptors pass to the program. Never returns.
     *
     * @throws GatunException if the JVM cannot be started
     */
    public void becomeRank() {
        ProcessBuilder rank = process(1);
        List<String> environment = new ArrayList<>();
        rank.environment().forEach((name, value) -> environment.add(name + "=" + value));
        System.out.flush();
        System.err.flush();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment argv = cStrings(rank.command(), arena);
            Libc.execve(argv.get(ValueLayout.ADDRESS, 0), argv, cStrings(environment, arena));
        }
        throw new GatunException("cannot run " + rank.command().getFirst());
    }

    private static MemorySegment cStrings(List<String> strings, Arena arena) {
        Charset charset = Charset.forName(System.getProperty("native.encoding"));
        MemorySegment array = arena.allocate(ValueLayout.ADDRESS, strings.size() + 1L);
        for (int i = 0; i < strings.size(); i++) {
            byte[] bytes = (strings.get(i) + '\0').getBytes(charset);
            array.setAtIndex(ValueLayout.ADDRESS, i, arena.allocateFrom(ValueLayout.JAVA_BYTE, bytes));
        }
        return array;
    }

    private ProcessBuilder process(int ranksOnHost) {
        NativeAccess.check();
        List<String> command = new ArrayList<>();
        ProcessBuilder process = new ProcessBuilder(command);
        Map<String, String> environment = process.environment();
        environment.putAll(variables);
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(JvmFlags.forRank(
                ranksOnHost, Runtime.getRuntime().availableProcessors(), chosenOptions(environment), environment));
        command.addAll(List.of("-cp", fullClassPath(), program.main()));
        command.addAll(arguments);
        return process;
    }

    private List<String> chosenOptions(Map<String, String> environment) {
        List<String> options = new ArrayList<>();
        for (String name : System.getProperties().stringPropertyNames()) {
            if (name.startsWith("gatun.") && !IDENTITY.contains(name)) {
                options.add("-D" + name + "=" + System.getProperty(name));
            }
        }
        String fromVariable = environment.getOrDefault("GATUN_JAVA_OPTS", "").strip();
        if (!fromVariable.isEmpty()) {
            options.addAll(List.of(fromVariable.split("\\s+")));
        }
        options.addAll(jvmOptions);
        return options;
    }

    private String fullClassPath() {
        List<String> entries = new ArrayList<>();
        for (String property : List.of("java.class.path", "jdk.module.path")) {
            String path = System.getProperty(property, "");
            if (!path.isEmpty()) {
                entries.add(path);
            }
        }
        entries.addAll(program.classPath());
        entries.addAll(classPath);
        if (classPath.isEmpty() && program.needsClassPath()) {
            entries.add(System.getenv().getOrDefault("CLASSPATH", "."));
        }
        return String.join(File.pathSeparator, entries);
    }
}
