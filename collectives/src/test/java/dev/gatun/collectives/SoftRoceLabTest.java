package dev.gatun.collectives;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.testkit.Child;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@link SoftRoceSuite}, or the parts of it that the property {@code parts} lists with commas. */
@Tag("lab")
class SoftRoceLabTest {
    @Test
    @Timeout(550)
    void theVerbsSuitePassesInTheGuest(@TempDir Path directory) throws Exception {
        // Loading classes is most of the cost under emulation, so a run on the host does that ahead of time.
        String jars = packClassPath(directory);
        Path cache = directory.resolve("classes.jsa");
        List<String> training = suite(jars, "-XX:ArchiveClassesAtExit=" + cache, "Contract", "Collectives");
        try (Child host = Child.start(Map.of("GATUN_TRANSPORT", "tcp"), training)) {
            host.succeeds();
        }

        // Without this capability root is bound by the locked-memory limit, as users are.
        List<String> command =
                new ArrayList<>(List.of(Child.projectFile("lab/rxe-vm"), "setpriv", "--bounding-set=-ipc_lock"));
        command.addAll(suite(
                jars,
                "-XX:SharedArchiveFile=" + cache,
                System.getProperty("parts", "").split(",")));
        Path output = directory.resolve("output");
        ProcessBuilder guest =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
        guest.environment().put("GATUN_TRANSPORT", "verbs");
        guest.environment().putIfAbsent("RXE_VM_SECONDS", "450");
        int status = guest.start().waitFor();
        System.out.print(Files.readString(output));
        assertThat(status).as("the guest's exit status; its report is above").isZero();
    }

    private static List<String> suite(String classPath, String option, String... parts) {
        List<String> command = new ArrayList<>(Child.java(SoftRoceSuite.class, parts));
        command.set(command.indexOf("-cp") + 1, classPath);
        command.addAll(1, List.of(option, "-Xlog:cds=off"));
        return command;
    }

    /** {@return the class path with each directory made a jar, since only jars can be archived} */
    private static String packClassPath(Path directory) {
        List<String> jars = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, 0)) {
            String jar = entry;
            if (Files.isDirectory(Path.of(entry))) {
                jar = directory.resolve(jars.size() + ".jar").toString();
                ToolProvider tool = ToolProvider.findFirst("jar").orElseThrow();
                assertThat(tool.run(System.out, System.err, "-c0f", jar, "-C", entry, "."))
                        .isZero();
            }
            jars.add(jar);
        }
        return String.join(File.pathSeparator, jars);
    }
}
