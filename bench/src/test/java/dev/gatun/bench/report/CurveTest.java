package dev.gatun.bench.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.gatun.bench.report.Curve.Quantity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CurveTest {
    private static final String BANDWIDTH = """

            # OSU MPI Bandwidth Test v7.4
            # Datatype: MPI_CHAR.
            # Size      Bandwidth (MB/s)
            1                      14.83
            4194304             18000.50
            """;

    @TempDir
    Path folder;

    private List<Curve> read(String text) throws IOException {
        return Curve.read(Files.writeString(folder.resolve("run.txt"), text), "run");
    }

    @Test
    void readsOsuTextHoweverItWasSaved() throws IOException {
        Curve expected = new Curve(
                "run", "MPI Bandwidth Test", Quantity.BANDWIDTH, new TreeMap<>(Map.of(1L, 14.83, 4194304L, 18000.5)));
        for (String text : List.of(
                BANDWIDTH,
                BANDWIDTH.replace("\n", "\r\n"),
                BANDWIDTH.replace("\n", " \n\n  "),
                BANDWIDTH.replaceAll("  +", "\t"),
                BANDWIDTH.replace("\n", "\u001B[0m\n\u001B[1;32m"),
                "\uFEFF" + BANDWIDTH.strip(),
                "16 cores\nWARNING: no device\n" + BANDWIDTH + "1 more process has sent help message\n")) {
            assertThat(read(text)).containsExactly(expected);
        }
    }

    @Test
    void takesTheFirstColumnOfEveryLayout() throws IOException {
        Curve old = read("# OSU MPI Latency Test v5.6.2\n# Size          Latency (us)\n0   0.21\n1   0.22\n")
                .getFirst();
        assertThat(old.quantity()).isEqualTo(Quantity.LATENCY);
        assertThat(old.drawable()).isEqualTo(Map.of(1L, 0.22));
        Curve pairs = read("# Size  MB/s  Messages/s\n8  80.00  10000000.00\n").getFirst();
        assertThat(pairs.quantity()).isEqualTo(Quantity.BANDWIDTH);
        assertThat(pairs.points()).isEqualTo(Map.of(8L, 80.0));
    }

    @Test
    void tellsTheTablesOfOneFileApart() throws IOException {
        assertThat(read(BANDWIDTH + BANDWIDTH.replace("CHAR", "INT")))
                .extracting(Curve::label)
                .containsExactly("run MPI_CHAR", "run MPI_INT");
        assertThat(read(BANDWIDTH + BANDWIDTH)).extracting(Curve::label).containsExactly("run #1", "run #2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            8 14,83    | expected a size in bytes and a value
            8 1,483.00 | expected a size in bytes and a value
            64K 14.83  | expected a size in bytes and a value
            8 nan      | expected a size in bytes and a value
            8 14       | expected a size in bytes and a value
            8          | expected a size in bytes and a value
            1 15.00    | the table already has this size
            """)
    void aDamagedRowIsRefusedByLine(String row, String complaint) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> read(BANDWIDTH + row))
                .withMessageContaining("run.txt: line 7, '" + row + "': " + complaint);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                                                | no line starts with '# Size'
            '# Size Latency (us)'                             | no row has a size
            '# Size Latency (ms)'                             | in MB/s or (us)
            {"formatVersion": 1,                              | not the JSON that Gatun saves
            {}                                                | no formatVersion
            {"formatVersion": 2, "tables": 7}                 | format version 2
            {"formatVersion": 1, "title": "", "tables": [{}]} | incomplete
            """)
    void otherFilesAreRefusedWithTheCause(String text, String complaint) {
        assertThatIllegalArgumentException().isThrownBy(() -> read(text)).withMessageContaining(complaint);
    }
}
