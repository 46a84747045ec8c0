package dev.gatun.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.gatun.testkit.Child;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalLauncherTest {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();

    @TempDir
    Path directory;

    private int run(int ranks, String scenario) {
        return Scenario.launcher(List.of(scenario)).output(out, err).run(ranks);
    }

    private static Child start(Map<String, String> variables, String... arguments) {
        return Child.start(variables, Child.java(Scenario.Launcher.class, arguments));
    }

    private static long pid(Child launcher, int rank) {
        launcher.awaitLine("rank " + rank + " of ");
        return Long.parseLong(launcher.awaitLine("rank " + rank + " pid "));
    }

    /** An orphan may stay a zombie where nothing reaps it. */
    private static boolean isRunning(long pid) {
        try {
            return !Files.readString(Path.of("/proc/" + pid, "stat")).contains(") Z ");
        } catch (IOException _) {
            return false;
        }
    }

    @Test
    void ranksFindEachOtherAndTheLauncherAddsNothingToTheirOutput() {
        assertThat(run(3, "gather")).isZero();
        assertThat(out.toString(UTF_8))
                .contains("rank 0 of 3 gathered 0,1,2", "rank 1 of 3 gathered 0,1,2", "rank 2 of 3 gathered 0,1,2");
        assertThat(err.toString(UTF_8)).isEmpty();
    }

    @Test
    void linesOfDifferentRanksNeverMix() {
        assertThat(run(2, "chatter")).isZero();
        List<String> lines = out.toString(UTF_8).lines().toList();
        assertThat(lines.stream().filter("0".repeat(100_000)::equals).count()).isEqualTo(20);
        assertThat(lines.stream().filter("1".repeat(100_000)::equals).count()).isEqualTo(20);
        assertThat(lines).hasSize(42).contains("tail0", "tail1");
        assertThat(err.toString(UTF_8).lines()).containsExactlyInAnyOrder("error0", "error1");
    }

    @Test
    void outputThatCannotBeWrittenFailsTheJob() throws IOException {
        OutputStream closed = OutputStream.nullOutputStream();
        closed.close();
        assertThat(Scenario.launcher(List.of("sleep")).output(closed, err).run(1))
                .isEqualTo(1);
        assertThat(err.toString(UTF_8)).contains("cannot write the ranks' output");
    }

    @Test
    void inputGoesToRankZeroAndArgumentsArriveAsTyped() throws IOException {
        try (Child launcher = start(Map.of(), "2", "echo", "a b", "@file", "$HOME", "")) {
            launcher.stdin().write("typed".getBytes(UTF_8));
            launcher.stdin().close();
            assertThat(launcher.succeeds().lines())
                    .containsExactlyInAnyOrder(
                            "0 read [typed] [echo, a b, @file, $HOME, ]", "1 read [] [echo, a b, @file, $HOME, ]");
        }
    }

    @Test
    void runsAJarAndASourceFile() throws IOException {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().put(Attributes.Name.MAIN_CLASS, Scenario.class.getName());
        Path jar = directory.resolve("my app.jar");
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();
        Path source = Files.writeString(
                directory.resolve("Hello.java"),
                "void main() { IO.println(\"rank: \" + dev.gatun.launch.LocalLauncher.isRank()); }");

        for (Path main : List.of(jar, source)) {
            assertThat(LocalLauncher.of(main.toString(), List.of("gather"))
                            .output(out, err)
                            .run(1))
                    .isZero();
        }
        assertThat(out.toString(UTF_8)).contains("rank 0 of 1 gathered 0", "rank: true");
        assertThat(err.toString(UTF_8)).isEmpty();
    }

    @Test
    void refusesWhatCannotBeRun() throws IOException {
        Path jar = directory.resolve("library.jar");
        new JarOutputStream(Files.newOutputStream(jar)).close();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LocalLauncher.of(jar.toString(), List.of()))
                .withMessageContaining("no Main-Class");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LocalLauncher.of("Absent.java", List.of()))
                .withMessage("there is no file Absent.java");
        assertThatIllegalArgumentException().isThrownBy(() -> run(0, "gather"));
        assertThatIllegalArgumentException().isThrownBy(() -> run(1_000_000, "gather"));
    }

    @Test
    void theStatusIsThatOfTheRankThatFailedFirstEvenIfItExitsLast() {
        assertThat(run(2, "fail-slowly")).isEqualTo(7);
        assertThat(err.toString(UTF_8)).contains("rank 1 has left the job", "gatun: rank 1 exited with status 7");
    }

    @Test
    void ranksThatIgnoreAFailureAreEnded() {
        assertThat(Scenario.launcher(List.of("fail-unheeded"))
                        .environment("GATUN_GRACE", "100ms")
                        .output(out, err)
                        .run(2))
                .isEqualTo(7);
        assertThat(err.toString(UTF_8)).contains("ended 1 rank that was still running");
    }

    @Test
    void aRankThatAbortsButNeverExitsIsEnded() {
        assertThat(Scenario.launcher(List.of("abort-and-hang"))
                        .environment("GATUN_GRACE", "300ms")
                        .output(out, err)
                        .run(2))
                .isEqualTo(1);
        assertThat(err.toString(UTF_8)).contains("rank 1 failed: on purpose");
    }

    @Test
    void aRankThatExitsWithoutJoiningIsNamed() {
        assertThat(run(2, "never-joins")).isEqualTo(1);
        assertThat(err.toString(UTF_8)).contains("rank 1 exited with status 0 before it joined the job");
    }

    @Test
    void aRankThatExitsWithoutClosingIsNamed() {
        assertThat(run(2, "no-close")).isEqualTo(1);
        assertThat(err.toString(UTF_8)).contains("rank 1 exited with status 0 without closing");
    }

    @Test
    void aSecondJoinIsRefused() {
        assertThat(run(1, "twice")).isEqualTo(1);
        assertThat(err.toString(UTF_8)).contains("has already joined its job");
    }

    @Test
    void aStoppedRankIsNotTakenForDead() throws Exception {
        try (Child launcher = start(Map.of("GATUN_LINK_TIMEOUT", "2s"), "2", "gather-after-input")) {
            long rank = pid(launcher, 0);
            launcher.signal(rank, "STOP");
            launcher.stdin().close();
            Thread.sleep(2500);
            launcher.signal(rank, "CONT");
            assertThat(launcher.succeeds()).contains("rank 0 again 0,1", "rank 1 again 0,1");
        }
    }

    @Test
    void ranksOfAKilledLauncherAreToldAndThenExit() {
        Map<String, String> variables = Map.of("RECORD_DIRECTORY", directory.toString(), "GATUN_GRACE", "1s");
        try (Child launcher = start(variables, "2", "record")) {
            List<Long> ranks = List.of(pid(launcher, 0), pid(launcher, 1));
            RendezvousRig.assertPrompt(() -> {
                launcher.signal(launcher.pid(), "KILL");
                launcher.await("the orphans' end", () -> ranks.stream().noneMatch(LocalLauncherTest::isRunning));
            });
            assertThat(directory.resolve("0")).hasContent("the launcher of this job is gone");
            assertThat(directory.resolve("1")).hasContent("the launcher of this job is gone");
        }
    }

    @Test
    void terminatingTheLauncherEndsEvenAStoppedRank() {
        try (Child launcher = start(Map.of(), "2", "sleep")) {
            List<Long> ranks = List.of(pid(launcher, 0), pid(launcher, 1));
            launcher.signal(ranks.getLast(), "STOP");
            launcher.signal(launcher.pid(), "TERM");
            assertThat(launcher.awaitExit()).isEqualTo(128 + 15);
            assertThat(ranks).noneMatch(LocalLauncherTest::isRunning);
        }
    }

    @Test
    void onlyTheJoiningThreadIsPinned() {
        assumeTrue(Runtime.getRuntime().availableProcessors() >= 2, "pinning needs a CPU for each rank");
        assertThat(run(2, "cpus")).isZero();
        List<String[]> masks = out.toString(UTF_8)
                .lines()
                .filter(line -> line.matches("rank \\d [\\d,-]+ [\\d,-]+"))
                .map(line -> line.split(" ", -1))
                .toList();
        assertThat(masks).hasSize(2).allSatisfy(mask -> assertThat(mask[2]).isNotEqualTo(mask[3]));
        assertThat(masks.getFirst()[2]).isNotEqualTo(masks.getLast()[2]);
    }

    @Test
    void theUsersChoiceOfCollectorWins() {
        assertThat(JvmFlags.forRank(2, 2, List.of(), Map.of())).contains("-XX:+UseSerialGC");
        assertThat(JvmFlags.forRank(2, 2, List.of("-XX:+UseZGC"), Map.of())).doesNotContain("-XX:+UseSerialGC");
        assertThat(JvmFlags.forRank(2, 2, List.of(), Map.of("JAVA_TOOL_OPTIONS", "-XX:+UseG1GC")))
                .doesNotContain("-XX:+UseSerialGC");
    }
}
