package dev.gatun.collectives;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.testkit.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Ranks as processes over shared memory, and what happens when they end badly. */
class ProcessTest {
    static void assertCompletes(Child job, int ranks) {
        try (job) {
            assertThat(job.succeeds().lines().filter("done over shm"::equals)).hasSize(ranks);
        }
    }

    static long pid(Child job, int rank) {
        return Long.parseLong(job.awaitLine("rank " + rank + " is "));
    }

    @Test
    void twoJobsAtOnceKeepApart() {
        Child first = Program.RING.start(2);
        assertCompletes(Program.RING.start(3), 3);
        assertCompletes(first, 2);
    }

    @Test
    void everyMessageOfALongPingPongIsWhole() {
        assertCompletes(Program.PING_PONG.start(2), 2);
    }

    @Test
    void eightRanksOnOneCoreGetThroughTenThousandBarriers() {
        assertCompletes(Program.BARRIERS.start(8, "taskset", "-c", "0"), 8);
    }

    @Test
    void theJvmKeepsItsSignals() {
        try (Child job = Program.NULLS.start(2)) {
            assertThat(job.succeeds()).contains("caught 50", "done over shm");
        }
    }

    @Test
    void aRankKilledInACollectiveIsNamedByEverySurvivor() {
        try (Child job = Program.FOR_EVER.start(3)) {
            job.signal(pid(job, 1), "KILL");
            Instant killed = Instant.now();
            assertThat(job.awaitExit()).isNotZero();
            assertThat(Duration.between(killed, Instant.now())).isLessThan(Duration.ofSeconds(5));
            assertThat(job.err().lines().filter(line -> line.contains("PeerFailedException: rank 1 ")))
                    .hasSize(2);
        }
    }

    @Test
    void anExceptionInsideTheBlockEndsTheJobAndShowsItsOwnStackTrace() {
        try (Child job = Program.THROWS.start(3)) {
            assertThat(job.awaitExit()).isNotZero();
            assertThat(job.err())
                    .contains("ArithmeticException: the user's own bug", "at dev.gatun.collectives.Program$")
                    .contains("PeerFailedException: rank 1 ");
        }
    }

    @Test
    void killingEverythingLeavesNoFileBehind() throws IOException {
        try (Child job = Program.FOR_EVER.start(2)) {
            long[] pids = {pid(job, 0), pid(job, 1)};
            for (long pid : pids) {
                List<String> shared = Files.readAllLines(Path.of("/proc/" + pid + "/maps")).stream()
                        .filter(mapping -> mapping.contains(" rw-s "))
                        .toList();
                assertThat(shared)
                        .isNotEmpty()
                        .allMatch(mapping -> mapping.matches(".* /memfd:gatun-.* \\(deleted\\)"));
                job.signal(pid, "STOP");
            }
            job.signal(job.pid(), "STOP");
            for (long pid : pids) {
                job.signal(pid, "KILL");
            }
            job.signal(job.pid(), "KILL");
            job.awaitExit();
        }
        try (Stream<Path> files = Files.list(Path.of("/dev/shm"))) {
            assertThat(files).noneMatch(file -> file.toString().contains("gatun"));
        }
        assertCompletes(Program.RING.start(2), 2);
    }
}
