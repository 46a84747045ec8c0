package dev.gatun.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.gatun.launch.LocalLauncher;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs each example as three processes. */
class ExamplesTest {
    private static List<String> run(String example, String transport) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int status = LocalLauncher.of(example, List.of())
                .environment("GATUN_TRANSPORT", transport)
                .jvmOptions(List.of("-XX:TieredStopAtLevel=1"))
                .output(out, err)
                .run(3);
        assertThat(status).as(err.toString(UTF_8)).isZero();
        return out.toString(UTF_8).lines().toList();
    }

    @Test
    void helloPassesSquaresRoundARing() {
        assertThat(run("Hello", "auto"))
                .containsExactlyInAnyOrder(
                        "rank 0 of 3 got 4; the sum is 5",
                        "rank 1 of 3 got 0; the sum is 5",
                        "rank 2 of 3 got 1; the sum is 5");
    }

    @Test
    void trainingGivesEveryRankTheSameRightWeights() {
        List<String> models = run("Train", "auto");
        assertThat(models).hasSize(3).containsOnly(models.getFirst());
        double[] weights = Arrays.stream(
                        models.getFirst().replaceAll("[\\[\\]]", "").split(", "))
                .mapToDouble(Double::parseDouble)
                .toArray();
        assertThat(weights).containsExactly(new double[] {1, 2, 3, 4, 5, 6, 7, 8}, within(0.02));
    }

    @Test
    void theGliderMovesOneCellDiagonallyEveryFourGenerations() {
        assertThat(run("Halo", "auto"))
                .containsExactlyInAnyOrder(
                        "row 15, column 16",
                        "row 16, column 17",
                        "row 17, column 15",
                        "row 17, column 16",
                        "row 17, column 17");
    }

    /** The three keys collide. */
    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void lookupFindsWhatOtherRanksInserted(String transport) {
        assertThat(run("Lookup", transport))
                .containsExactlyInAnyOrder(
                        "rank 0, key 96: greetings from rank 1",
                        "rank 1, key 144: greetings from rank 2",
                        "rank 2, key 48: greetings from rank 0",
                        "rank 0, key 7: absent",
                        "rank 1, key 7: absent",
                        "rank 2, key 7: absent");
    }

    @Test
    void topKMergesListsOfDifferentLengths() {
        assertThat(run("TopK", "auto")).hasSize(3).containsOnly("[12, 22, 24, 36, 48]");
    }
}
