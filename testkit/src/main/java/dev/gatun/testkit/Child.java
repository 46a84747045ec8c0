package dev.gatun.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * A process that a test started, with its output captured. Every wait has a deadline and shows that output when it
 * fails. Closing kills the process and its descendants.
 */
public final class Child implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(100);

    private final List<String> command;
    private final Process process;
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();
    private final List<Thread> readers;
    /** Remembered, because an orphan is no longer a descendant. */
    private final Set<ProcessHandle> descendants = new HashSet<>();

    private Child(ProcessBuilder builder) {
        this.command = builder.command();
        try {
            this.process = builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        this.readers = List.of(capture(process.getInputStream(), out), capture(process.getErrorStream(), err));
    }

    /** Starts a command with this process's environment. */
    public static Child start(List<String> command) {
        return start(Map.of(), command);
    }

    /** Starts a command with these variables added to the environment. */
    public static Child start(Map<String, String> variables, List<String> command) {
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().putAll(variables);
        return new Child(builder);
    }

    /** {@return the command that runs a class of the tests in a JVM that starts quickly} */
    public static List<String> java(Class<?> main, String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
        command.addAll(List.of(arguments));
        return command;
    }

    /** {@return the absolute path of a file in the repository, such as {@code gatun}} */
    public static String projectFile(String path) {
        return Path.of(System.getProperty("project.root", ".."), path)
                .toAbsolutePath()
                .normalize()
                .toString();
    }

    /** Sends a signal such as {@code STOP} to the process or to one of its descendants. */
    public void signal(long pid, String name) {
        process.descendants().forEach(descendants::add);
        if (pid != pid() && descendants.stream().noneMatch(descendant -> descendant.pid() == pid)) {
            throw new IllegalArgumentException("this test did not start process " + pid);
        }
        try (Child kill = start(List.of("sh", "-c", "kill -s " + name + " " + pid))) {
            kill.succeeds();
        }
    }

    public long pid() {
        return process.pid();
    }

    /** {@return false once the process has ended and its output has been read} */
    public boolean isAlive() {
        return process.isAlive() || readers.stream().anyMatch(Thread::isAlive);
    }

    public OutputStream stdin() {
        return process.getOutputStream();
    }

    /** {@return standard output so far} */
    public String out() {
        return out.toString(UTF_8);
    }

    /** {@return standard error so far} */
    public String err() {
        return err.toString(UTF_8);
    }

    /** {@return the rest of the first whole line of standard output that starts so, once there is one} */
    public String awaitLine(String prefix) {
        await(
                "a line '" + prefix + "'",
                () -> !readers.getFirst().isAlive() || line(prefix).isPresent());
        return line(prefix).orElseThrow(() -> new AssertionError("no line '" + prefix + "' from " + this));
    }

    /** {@return the exit status, once the process has ended and its output has been read} */
    public int awaitExit() {
        await("the end", () -> !isAlive());
        return process.exitValue();
    }

    /** {@return standard output, once the process has ended with status 0} */
    public String succeeds() {
        if (awaitExit() != 0) {
            throw new AssertionError("status " + process.exitValue() + " from " + this);
        }
        return out();
    }

    /** Waits for something that the process should bring about. */
    public void await(String what, BooleanSupplier condition) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - deadline > 0 || Thread.currentThread().isInterrupted()) {
                throw new AssertionError("gave up waiting for " + what + " of " + this);
            }
            LockSupport.parkNanos(5_000_000);
        }
    }

    @Override
    public void close() {
        process.descendants().forEach(descendants::add);
        process.destroyForcibly();
        descendants.forEach(ProcessHandle::destroyForcibly);
    }

    @Override
    public String toString() {
        List<String> words =
                command.stream().filter(word -> word.length() < 200).toList();
        return String.join(" ", words) + "\n--- stdout\n" + out() + "--- stderr\n" + err();
    }

    private Optional<String> line(String prefix) {
        String text = out();
        return text.substring(0, text.lastIndexOf('\n') + 1)
                .lines()
                .filter(line -> line.startsWith(prefix))
                .map(line -> line.substring(prefix.length()))
                .findFirst();
    }

    private static Thread capture(InputStream from, ByteArrayOutputStream to) {
        return Thread.ofPlatform().daemon().start(() -> {
            try (from) {
                from.transferTo(to);
            } catch (IOException _) {
                // close() has closed the pipe.
            }
        });
    }
}
