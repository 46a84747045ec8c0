package dev.gatun.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** The tables, column for column as OSU 7.4 prints them. */
class OutputFormatTest {
    private static final Pattern VALUE = Pattern.compile(" +\\d+\\.\\d\\d\\b");

    /** {@return the output without Gatun's own comments, and with each value as an x in its last column} */
    private static String shape(int ranks, String line) {
        Gatun run = Gatun.bench(ranks, line);
        assertThat(run.status()).isZero();
        assertThat(run.err()).isEmpty();
        assertThat(run.out()).contains("\n# JIT warm-up: ", "\n# Gatun: " + ranks + " ranks over shm");
        String table = run.out()
                .lines()
                .filter(text -> !text.matches("# (Gatun|JIT warm-up): .*"))
                .collect(Collectors.joining("\n", "", "\n"));
        return VALUE.matcher(table).replaceAll(value -> " ".repeat(value.group().length() - 1) + "x");
    }

    @Test
    void bandwidthIsTheSameInEveryLocale() {
        Locale before = Locale.getDefault();
        Locale.setDefault(Locale.GERMANY);
        try {
            assertThat(shape(2, "osu_bw -m 2")).isEqualTo("""

                    # OSU MPI Bandwidth Test v7.4
                    # Datatype: MPI_CHAR.
                    # Size      Bandwidth (MB/s)
                    1                          x
                    2                          x
                    """);
        } finally {
            Locale.setDefault(before);
        }
    }

    @Test
    void validationComesBeforePercentiles() {
        assertThat(shape(2, "osu_latency --sizes 1k -c -z")).isEqualTo("""

                # OSU MPI Latency Test v7.4
                # Datatype: MPI_CHAR.
                # Size       Avg Latency(us)        Validation  P50 Tail Lat(us)  P90 Tail Lat(us)  P99 Tail Lat(us)
                1024                       x              Pass                 x                 x                 x
                """);
    }

    @Test
    void pairs() {
        assertThat(shape(4, "osu_mbw_mr --sizes 8 -W 4 -z99")).isEqualTo("""
                # OSU MPI Multiple Bandwidth / Message Rate Test v7.4
                # [ pairs: 2 ] [ window size: 4 ]
                # Datatype: MPI_CHAR.
                # Size                  MB/s        Messages/s P99 Tail BW(MB/s)
                8                          x                 x                 x
                """);
    }

    @Test
    void oneSided() {
        assertThat(shape(2, "osu_get_bw --sizes 8")).isEqualTo("""
                # OSU MPI_Get Bandwidth Test v7.4
                # Window creation: MPI_Win_allocate
                # Synchronization: MPI_Win_flush
                # Datatype: MPI_CHAR.
                # Size      Bandwidth (MB/s)
                8                          x
                """);
    }

    @Test
    void collectivesSkipSizesBelowOneElement() {
        assertThat(shape(3, "osu_allreduce -m 8 -T mpi_int -f -i 7 -x 1")).isEqualTo("""

                # OSU MPI Allreduce Latency Test v7.4
                # Datatype: MPI_INT.
                # Size       Avg Latency(us)   Min Latency(us)   Max Latency(us)  Iterations
                4                          x                 x                 x           7
                8                          x                 x                 x           7
                """);
    }

    @Test
    void barrierHasNoSizes() {
        assertThat(shape(2, "osu_barrier")).isEqualTo("""

                # OSU MPI Barrier Latency Test v7.4
                # Avg Latency(us)
                                x
                """);
    }

    @Test
    void nonBlockingCollective() {
        assertThat(shape(2, "osu_iallreduce --sizes 8")).isEqualTo("""

                # OSU MPI Non-blocking Allreduce Latency Test v7.4
                # Overall = Coll. Init + Compute + MPI_Test + MPI_Wait

                # Datatype: MPI_CHAR.
                # Size           Overall(us)       Compute(us)    Pure Comm.(us)        Overlap(%)
                8                          x                 x                 x                 x
                """);
    }

    @Test
    void treePrintsTwoLinesForEachSettingAndNothingElse() {
        assertThat(Gatun.bench(5, "bcast_tree -i 2").out().lines()).hasSize(28);
        assertThat(Gatun.bench(4, "bcast_tree --degree 2:3 --reply 1 -i 2")
                        .out()
                        .replaceAll("=\\d+\\.\\d{6}\n", "=x\n"))
                .isEqualTo("""
                        procs=4 degree=2 reply=1 secs=x
                        procs=4 degree=2 reply=1 secs=x
                        procs=4 degree=3 reply=1 secs=x
                        procs=4 degree=3 reply=1 secs=x
                        """);
    }

    @Test
    void allTypesMakesThreeTables() {
        Gatun run = Gatun.bench(2, "osu_latency -m 4 -T ALL");
        assertThat(run.out()).containsSubsequence("MPI_CHAR.", "# Size", "MPI_INT.", "# Size", "MPI_FLOAT.", "# Size");
        assertThat(run.sizes()).containsExactly(1L, 2L, 4L, 4L, 4L);
    }

    @Test
    void sizesAreReadAsTyped() {
        assertThat(Gatun.bench(2, "osu_latency --sizes 1000,0,8,64k,1M").sizes())
                .containsExactly(1000L, 0L, 8L, 65536L, 1048576L);
        assertThat(Gatun.bench(2, "osu_latency -m 0:2").sizes()).containsExactly(0L, 1L, 2L);
        assertThat(Gatun.bench(2, "osu_latency -m 3:13").sizes()).containsExactly(3L, 6L, 12L);
        assertThat(Gatun.bench(2, "osu_latency -m 2M:").sizes()).containsExactly(2097152L, 4194304L);
        assertThat(Gatun.bench(2, "osu_bcast -m 512K:").sizes()).containsExactly(524288L, 1048576L);
    }

    @Test
    void theMemoryLimitEndsASweepButNotAList() {
        Gatun sweep = Gatun.bench(2, "osu_alltoall -m 256:4096 -M 1K");
        assertThat(sweep.sizes()).containsExactly(256L, 512L);
        assertThat(sweep.out()).contains("# Sizes above 512 need a higher memory limit (-M)");
        assertThat(Gatun.bench(2, "osu_alltoall --sizes 4096 -M 1K").sizes()).containsExactly(4096L);
    }

    @Test
    void theMessageRateAgreesWithTheBandwidth() {
        List<String> row = Gatun.bench(4, "osu_mbw_mr --sizes 1000").rows().getFirst();
        assertThat(Double.parseDouble(row.get(2)) * 1000 / 1e6).isCloseTo(Double.parseDouble(row.get(1)), within(0.01));
    }

    @Test
    void pathsCountExactlyTheTimedBytes() {
        assertThat(Gatun.bench(2, "osu_get_bw --sizes 100000 -W 4 -i 5 -x 3 -c --paths")
                        .out())
                .endsWith("# paths: inline=0 eager=0 direct=2000000 bounced=0 emulated=0\n");
        assertThat(Gatun.bench(2, "osu_bibw --sizes 1000 -W 4 -i 5 --paths").out())
                .endsWith("# paths: inline=0 eager=40000 direct=0 bounced=0 emulated=0\n");
        assertThat(Gatun.bench(5, "osu_mbw_mr --sizes 1000 -W 4 -i 5 --paths").out())
                .endsWith("# paths: inline=10 eager=40000 direct=0 bounced=0 emulated=0\n");
    }
}
