package dev.gatun.collectives.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.testkit.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Run by {@code lab/soak}, and by nothing else, since its name does not end in Test. */
class Soak {
    private static final Duration TIME = Duration.ofSeconds(Long.getLong("soak.seconds", 2));
    private static final int JOBS = Integer.getInteger("soak.jobs", 4);
    private static final long SEED = Long.getLong("soak.seed", 1);
    private static final int RANKS = 3;

    /** What a rank says, and for how many milliseconds after it a signal may come. */
    private record Moment(String news, int millis) {}

    private static final List<Moment> MOMENTS =
            List.of(new Moment("starts", 700), new Moment("joined", 900), new Moment("closes", 10));

    @ParameterizedTest
    @CsvSource({"shm, 5, 3", "tcp, 5, 3", "shm, 2, 1"})
    void randomTrafficArrivesIntactInFlatMemory(String transport, int ranks, int threads) throws InterruptedException {
        try (Child job = SoakRank.TRAFFIC.start(transport, ranks, SEED, TIME.toMillis(), threads)) {
            // A child's own patience starts when the traffic should be over.
            for (long left = TIME.toSeconds(); left > 0 && job.isAlive(); left--) {
                Thread.sleep(1000);
            }
            report("traffic on " + transport + ", " + ranks + " ranks", job);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void aThousandCommunicatorsLeakNothing(String transport) {
        try (Child job = SoakRank.COMMUNICATORS.start(transport, 2)) {
            report("communicators on " + transport, job);
        }
    }

    private static void report(String what, Child job) {
        job.succeeds();
        System.out.println(what + ": done" + job.awaitLine("rank 0 done"));
    }

    static IntStream jobs() {
        return IntStream.range(0, JOBS);
    }

    @ParameterizedTest
    @MethodSource("jobs")
    void aKilledRankIsNamedAndAStoppedOneResumes(int number, @TempDir Path directory)
            throws IOException, InterruptedException {
        SplittableRandom random = new SplittableRandom(SEED * 1_000_003 + number);
        // Every 24 jobs pair each moment and signal with each transport.
        String transport = (number + number / 12) % 2 == 0 ? "shm" : "tcp";
        Moment moment = MOMENTS.get(number % MOMENTS.size());
        boolean kill = number % 4 != 3;
        int victim = random.nextInt(RANKS);
        int delay = random.nextInt(moment.millis);
        System.out.printf(
                "job %d on %s: rank %d is %s %d ms after it says '%s'%n",
                number, transport, victim, kill ? "killed" : "stopped", delay, moment.news);
        Path mayExit = directory.resolve("may-exit");
        try (Child job = SoakRank.VICTIM.start(transport, RANKS, random.nextInt(), mayExit)) {
            long pid = pid(job, victim);
            job.awaitLine("rank " + victim + " " + moment.news);
            Thread.sleep(delay);
            job.signal(pid, kill ? "KILL" : "STOP");
            if (!kill) {
                Thread.sleep(random.nextInt(1500));
                job.signal(pid, "CONT");
            }
            Files.createFile(mayExit);
            if (kill) {
                assertNamed(job, victim);
            } else {
                assertThat(job.succeeds().lines().filter(line -> line.endsWith(" done")))
                        .hasSize(RANKS);
            }
            assertNothingIsLeft(job);
        }
    }

    private static long pid(Child job, int rank) {
        return Long.parseLong(job.awaitLine("rank " + rank + " starts as "));
    }

    /** A survivor that no longer needed the victim may finish. */
    private static void assertNamed(Child job, int victim) {
        assertThat(job.awaitExit()).as("%s", job).isNotZero();
        assertThat(job.err()).as("%s", job).contains("rank " + victim + " was killed by signal 9");
        IntStream.range(0, RANKS)
                .filter(rank -> rank != victim)
                .forEach(rank -> assertThat(job.out())
                        .as("%s", job)
                        .containsPattern("rank " + rank + " (done|failed: .*rank " + victim + " )"));
    }

    private static void assertNothingIsLeft(Child job) throws IOException {
        for (int rank = 0; rank < RANKS; rank++) {
            assertThat(ProcessHandle.of(pid(job, rank))).isEmpty();
        }
        try (Stream<Path> files = Files.list(Path.of("/dev/shm"))) {
            assertThat(files).noneMatch(file -> file.toString().contains("gatun"));
        }
    }
}
