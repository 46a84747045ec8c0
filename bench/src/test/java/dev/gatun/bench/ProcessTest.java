package dev.gatun.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.collectives.Communicator;
import dev.gatun.testkit.Child;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The command with ranks that are processes. */
class ProcessTest {
    /** Prints its arguments and transport, and fails on rank 1. */
    static final class Echo {
        public static void main(String[] args) {
            int rank;
            try (Communicator world = Communicator.open()) {
                rank = world.rank();
                System.out.println(List.of(args) + " over " + world.job().transportTo(1 - rank));
                world.barrier();
            }
            System.exit(rank == 1 ? 7 : 0);
        }

        private Echo() {}
    }

    @Test
    void benchStartsItsRanksAndLoadsNoReportLibrary(@TempDir Path folder) throws Exception {
        Map<String, String> logClasses = Map.of("GATUN_JAVA_OPTS", "-Xlog:class+load:file=" + folder.resolve("%p.log"));
        try (Child gatun =
                Child.start(logClasses, Child.java(Main.class, "bench", "osu_get_bw", "--sizes", "8", "-c"))) {
            assertThat(gatun.succeeds()).containsOnlyOnce("# OSU MPI_Get").containsPattern("\n8 +[\\d.]+ +Pass\n$");
            assertThat(gatun.err()).isEmpty();
        }
        try (Stream<Path> logs = Files.list(folder)) {
            assertThat(logs.toList())
                    .hasSize(2)
                    .allSatisfy(log -> assertThat(Files.readAllLines(log))
                            .anyMatch(line -> line.contains(" dev.gatun.bench.osu.Sweep "))
                            .noneMatch(line -> line.matches(
                                    ".* (com.google.gson|org.jfree|org.apache.batik|org.openjdk.jmh)\\..*")));
        }
    }

    @Test
    void runPassesOnArgumentsTransportAndStatus() {
        String main = Echo.class.getName();
        try (Child gatun = Child.start(Child.java(
                Main.class, "run", "-n", "2", "--transport", "TCP", main, "-n", "--help", "@a", "--", "b c"))) {
            assertThat(gatun.awaitExit()).isEqualTo(7);
            assertThat(gatun.out()).isEqualTo("[-n, --help, @a, --, b c] over tcp\n".repeat(2));
        }
    }

    @Test
    void infoShowsEachPeersTransport() {
        try (Child gatun = Child.start(Child.java(Main.class, "info", "-n", "3"))) {
            assertThat(gatun.succeeds())
                    .containsOnlyOnce("Peers")
                    .contains("rank 0 to 1-2: shm (the best transport)", "rank 1 to 0,2: shm");
        }
    }

    @Test
    void anUnusableTransportIsAFailureThatSaysWhy() {
        Map<String, String> noSuchDevice = Map.of("GATUN_VERBS_DEVICE", "absent0");
        try (Child gatun =
                Child.start(noSuchDevice, Child.java(Main.class, "bench", "osu_bw", "--transport", "verbs"))) {
            assertThat(gatun.awaitExit()).isEqualTo(1);
            assertThat(gatun.err()).contains("gatun bench: ", "verbs").doesNotContain("\tat ");
            assertThat(gatun.out()).isEmpty();
        }
    }

    @Test
    @Tag("lab")
    void theScriptPrintsOneTableUnderAnotherLauncher() {
        List<String> command = new ArrayList<>(List.of("mpiexec.hydra", "-localhost", "127.0.0.1", "-n", "2"));
        command.addAll(List.of(Child.projectFile("gatun"), "bench", "osu_latency", "--sizes", "8", "-c"));
        try (Child gatun = Child.start(command)) {
            assertThat(gatun.succeeds())
                    .containsOnlyOnce("# OSU MPI Latency Test")
                    .containsOnlyOnce("Pass");
        }
    }
}
