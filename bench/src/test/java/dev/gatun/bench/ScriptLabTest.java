package dev.gatun.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.testkit.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The {@code gatun} script, as users start it under real launchers. */
@Tag("lab")
class ScriptLabTest {
    private static final String GATUN = Child.projectFile("gatun");
    private static final String LAUNCH = Child.projectFile("lab/launch");
    private static final List<String> BENCH = List.of("bench", "osu_bw", "-c", "--sizes", "8,64K", "-i", "2");

    @TempDir
    Path directory;

    /** The launchers' networks lead to no repository, so any download has to happen first. */
    @BeforeAll
    static void build() {
        try (Child gatun = Child.start(List.of(GATUN, "--version"))) {
            assertThat(gatun.succeeds()).startsWith("gatun ");
        }
    }

    private static Child bench(Map<String, String> variables, String launcher, String gatun) {
        List<String> command = new ArrayList<>(List.of(LAUNCH, launcher, "2", gatun));
        command.addAll(BENCH);
        return Child.start(variables, command);
    }

    private static void assertOneTable(Child job) {
        List<String> lines = job.succeeds().lines().toList();
        assertThat(lines).filteredOn(line -> line.startsWith("# OSU")).hasSize(1);
        assertThat(lines)
                .filteredOn(line -> !line.isEmpty() && !line.startsWith("#"))
                .hasSize(2)
                .allMatch(line -> line.endsWith("Pass"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"openmpi", "srun", "srun-pmi2", "srun-pmix"})
    void benchPrintsOneTable(String launcher) {
        try (Child job = bench(Map.of(), launcher, GATUN)) {
            assertOneTable(job);
        }
    }

    @Test
    void ranksOfHydraShareTheFirstBuildThroughALinkToAPathWithSpaces() throws IOException {
        Path checkout = Files.createDirectory(directory.resolve("my checkout"));
        String copy = "tar -C \"$0\" --exclude=target --exclude=.git -c . | tar -C \"$1\" -x";
        try (Child tar = Child.start(List.of("sh", "-c", copy, Child.projectFile("."), checkout.toString()))) {
            tar.succeeds();
        }
        Path link = Files.createSymbolicLink(directory.resolve("link"), checkout.resolve("gatun"));
        try (Child job = bench(Map.of("JAVA_HOME", directory.toString()), "hydra", link.toString())) {
            assertOneTable(job);
            assertThat(job.err()).containsOnlyOnce("gatun: building");
        }
    }

    @Test
    void runBecomesOneRankAndKeepsTheLaunchersDescriptor() throws IOException {
        Path program = Files.writeString(directory.resolve("Hello.java"), """
                void main() {
                    try (var world = dev.gatun.collectives.Communicator.open()) {
                        IO.println(world.rank() + " of " + world.size());
                    }
                }
                """);
        try (Child job = Child.start(List.of(LAUNCH, "hydra", "2", GATUN, "run", program.toString()))) {
            assertThat(job.succeeds().lines()).containsExactlyInAnyOrder("0 of 2", "1 of 2");
        }
    }
}
