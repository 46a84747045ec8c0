package dev.gatun.bench.validate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.gatun.bench.validate.Cases.Case;
import dev.gatun.bench.validate.Finding.Status;
import dev.gatun.bench.validate.Rounds.Pair;
import dev.gatun.transport.spi.Limits;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The arithmetic of validation, on made-up clusters. */
class JudgementTest {
    private static RankFacts rank(int rank, String host, Long memlock, boolean exempt, List<String> devices) {
        return new RankFacts(rank, host, host, "0", memlock, exempt, devices, Map.of());
    }

    /** Judges two ranks on each of three hosts, whose links between hosts have the given bandwidth. */
    private static List<String> judge(ToDoubleFunction<Pair> bandwidth) {
        List<RankFacts> ranks = IntStream.range(0, 6)
                .mapToObj(rank -> rank(rank, "n" + rank / 2, null, false, List.of()))
                .toList();
        List<Link> links = new ArrayList<>();
        for (int high = 0; high < ranks.size(); high++) {
            for (int low = 0; low < high; low++) {
                double speed = low / 2 == high / 2 ? 50_000 : bandwidth.applyAsDouble(new Pair(low, high));
                links.add(new Link("verbs", low, high, 1.5, speed));
            }
        }
        Demands none = new Demands(0, Double.POSITIVE_INFINITY, null, Duration.ZERO, Duration.ZERO, Effort.FULL);
        return new LinkJudge(ranks, List.of(), none, null)
                .judge("verbs", links).findings().stream().map(Finding::message).toList();
    }

    @Test
    void linksAreComparedOnlyWithTheirLike() {
        assertThat(judge(pair -> 10_000 + 500 * pair.low())).isEmpty();
    }

    @Test
    void aLinkAtHalfSpeedIsAnOutlier() {
        assertThat(judge(pair -> pair.equals(new Pair(1, 4)) ? 6000 : 12_000))
                .containsExactly("rank 1 (n0) and rank 4 (n2): bandwidth 6000 MB/s is below 7500 MB/s;"
                        + " typical is 1.50 us and 12000 MB/s");
    }

    @Test
    void aNodeWhoseLinksAreAllSlowIsNamedOnce() {
        assertThat(judge(pair -> pair.has(2) || pair.has(3) ? 3000 : 12_000))
                .filteredOn(message -> message.contains("all its links"))
                .containsExactly("node n1, home of rank 2: all its links to other nodes are slow");
    }

    private static Status memlock(Long limit, boolean exempt, String... devices) {
        return new Environment(List.of(rank(0, "n0", limit, exempt, List.of(devices))))
                .judge(List.of())
                .getFirst()
                .status();
    }

    @Test
    void aLowMemlockLimitFailsWhereItBindsAnRdmaDevice() {
        assertThat(memlock(8L << 20, false, "mlx5_0")).isEqualTo(Status.FAIL);
        assertThat(memlock(8L << 20, true, "mlx5_0")).isEqualTo(Status.WARN);
        assertThat(memlock(1L << 30, false, "mlx5_0")).isEqualTo(Status.WARN);
        assertThat(memlock(null, false, "mlx5_0")).isEqualTo(Status.PASS);
        assertThat(memlock(64L << 10, false)).isEqualTo(Status.WARN);
        assertThat(memlock(8L << 20, false)).isEqualTo(Status.PASS);
    }

    @Test
    void everyPairMeetsOnceInAboutAsManyRoundsAsRanks() {
        for (int ranks = 2; ranks <= 33; ranks++) {
            Set<Pair> met = new HashSet<>();
            for (int round = 0; round < Rounds.count(ranks); round++) {
                for (int rank = 0; rank < ranks; rank++) {
                    int partner = Rounds.partner(ranks, round, rank);
                    assertThat(Rounds.partner(ranks, round, partner)).isEqualTo(rank);
                    assertThat(partner <= rank || met.add(new Pair(rank, partner)))
                            .isTrue();
                }
            }
            assertThat(met).hasSize(ranks * (ranks - 1) / 2);
            assertThat(Rounds.count(ranks)).isBetween(ranks - 1, ranks);
        }
    }

    @Test
    void casesCoverEveryOffsetAroundTheLimitsAndNeverOverlap() {
        List<List<Case>> batches = Cases.batches(Limits.sendOnly(700, 3001), Effort.FULL, true, 5);
        for (long length : new long[] {0, 699, 700, 701, 3000, 3001, 3002, 16_385}) {
            assertThat(batches.stream()
                            .flatMap(List::stream)
                            .filter(one -> one.length() == length)
                            .map(one -> one.from() % 8 * 8 + one.to() % 8)
                            .distinct())
                    .hasSize(64);
        }
        for (List<Case> batch : batches) {
            long end = 0;
            for (Case one : batch) {
                assertThat(one.to() - Cases.GUARD).isGreaterThanOrEqualTo(end);
                end = one.to() + one.length() + Cases.GUARD;
            }
            assertThat(end).isLessThanOrEqualTo(Cases.destinationBytes(Effort.FULL));
        }
    }

    @Test
    void quantitiesTakeUnitsAndRefuseWhatIsAmbiguous() {
        assertThat(Quantities.bandwidth(" 100 Gb/s")).isEqualTo(12_500);
        assertThat(Quantities.bandwidth("1.5GB/s")).isEqualTo(1500);
        assertThat(Quantities.latency("2MS")).isEqualTo(2000);
        assertThat(Quantities.percentage("25%")).isEqualTo(0.25);
        for (String text : List.of("10gb/s", "10G", "-1", "NaN", "1,000", "")) {
            assertThatIllegalArgumentException().isThrownBy(() -> Quantities.bandwidth(text));
        }
        assertThatIllegalArgumentException().isThrownBy(() -> Quantities.percentage("0.2"));
        assertThatIllegalArgumentException().isThrownBy(() -> Quantities.percentage("100"));
    }

    @Test
    void aBaselineThatIsNoReportIsRefusedWithTheCause(@TempDir Path folder) throws Exception {
        Map<String, String> causes = Map.of(
                "", "no formatVersion",
                "null", "no formatVersion",
                "PASSED: 0 failures", "not the JSON",
                "{\"formatVersion\": 2}", "format version 2",
                "{\"formatVersion\": 1, \"tables\": []}", "no links",
                "{\"formatVersion\": 1, \"links\": [{\"transport\": \"shm\", \"to\": 1}]}", "link 1 needs");
        for (Map.Entry<String, String> cause : causes.entrySet()) {
            Path file = Files.writeString(folder.resolve("old.json"), cause.getKey());
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> Baseline.read(file, 2))
                    .withMessageContainingAll("old.json", cause.getValue());
        }
    }
}
