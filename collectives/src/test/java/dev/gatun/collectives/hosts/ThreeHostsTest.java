package dev.gatun.collectives.hosts;

import static dev.gatun.collectives.hosts.HostsScenario.LINK_TIMEOUT_SECONDS;
import static dev.gatun.collectives.hosts.HostsScenario.RECEIVER;
import static dev.gatun.collectives.hosts.HostsScenario.SENDER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.testkit.Child;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Six ranks on the three hosts of {@code lab/hosts}. In every test two hosts have one name, host names resolve to
 * loopback, and all hosts have two private addresses in common and one that swallows packets.
 */
@Tag("lab")
class ThreeHostsTest {
    private static final int RANKS = 6;

    private static Child start(List<String> options, String... scenario) {
        List<String> command = new ArrayList<>(List.of(Child.projectFile("lab/hosts")));
        command.addAll(options);
        List<String> java = new ArrayList<>(Child.java(HostsScenario.class, scenario));
        java.add(1, "-Dproject.root=" + Child.projectFile(""));
        command.addAll(java);
        return Child.start(command);
    }

    @Test
    void collectivesRunOverSharedMemoryAndTcpTogether() {
        checkCollectives(List.of(), rank -> rank / 2);
    }

    @Test
    void collectivesKeepRankOrderWhenRanksAreDealtRoundTheHostsOfAnIpv6Network() {
        checkCollectives(List.of("--cyclic", "--ipv6"), rank -> rank % 3);
    }

    private static void checkCollectives(List<String> options, IntUnaryOperator hostOf) {
        try (Child job = start(options, "collectives")) {
            assertAllFinish(job);
            for (int rank = 0; rank < RANKS; rank++) {
                int host = hostOf.applyAsInt(rank);
                List<String> expected = IntStream.range(0, RANKS)
                        .mapToObj(peer -> hostOf.applyAsInt(peer) == host ? "shm" : "tcp")
                        .toList();
                assertThat(job.awaitLine("transports of " + rank + " ")).isEqualTo(expected.toString());
            }
        }
    }

    @Test
    void aKilledRankFailsAllSurvivorsWithinFiveSeconds() {
        try (Child job = start(List.of(), "kill")) {
            IntStream.range(0, RANKS)
                    .filter(rank -> rank != RECEIVER)
                    .forEach(rank -> assertThat(failureOf(job, rank, 5)).contains("rank " + RECEIVER + " "));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {SENDER, RECEIVER})
    void eitherEndOfACutLinkFailsTheJobInTime(int noticing) {
        int lost = noticing == SENDER ? RECEIVER : SENDER;
        try (Child job = start(List.of(), "cut", String.valueOf(noticing))) {
            // A second goes to waiting for a better explanation; the rest is for six JVMs that share few cores.
            int seconds = LINK_TIMEOUT_SECONDS + 5;
            IntStream.range(0, RANKS)
                    .forEach(rank -> assertThat(failureOf(job, rank, seconds))
                            .contains("rank " + lost + " cannot be reached over tcp", "GATUN_LINK_TIMEOUT"));
        }
    }

    @Test
    void aRankThatIsPausedForLongerThanTheLinkTimeoutIsNotDead() {
        try (Child job = start(List.of(), "pause", String.valueOf(SENDER), String.valueOf(RECEIVER))) {
            assertAllFinish(job);
        }
    }

    @Test
    void aJobOnOneHostOpensNoPortBeyondLoopback() {
        try (Child job = start(List.of("--alone"), "launch-locally")) {
            assertThat(job.succeeds().lines().filter(line -> line.startsWith("port ")))
                    .hasSizeGreaterThanOrEqualTo(2)
                    .allMatch(line -> line.matches("port (127\\.0\\.0\\.1|\\[::ffff:127\\.0\\.0\\.1]):\\d+"));
        }
    }

    private static void assertAllFinish(Child job) {
        job.succeeds();
        for (int rank = 0; rank < RANKS; rank++) {
            assertThat(job.awaitLine("rank " + rank + " ")).isEqualTo("finished");
        }
    }

    /** {@return the error of a rank, having checked that it had thrown and closed in time} */
    private static String failureOf(Child job, int rank, int withinSeconds) {
        String[] timeAndError = job.awaitLine("rank " + rank + " failed at ").split(" ", 2);
        long struck = Long.parseLong(job.awaitLine("struck at "));
        assertThat(Long.parseLong(timeAndError[0]) - struck).as("%s", job).isBetween(0L, withinSeconds * 1000L);
        return timeAndError[1];
    }
}
