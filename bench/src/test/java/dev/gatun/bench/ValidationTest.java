package dev.gatun.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.bench.osu.Benchmark;
import dev.gatun.testkit.HostileFabric;
import dev.gatun.testkit.HostileRules;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ValidationTest {
    static Stream<Benchmark> sized() {
        return Arrays.stream(Benchmark.values()).filter(Benchmark::hasSizes);
    }

    private static void assertPasses(Gatun run, int rows) {
        assertThat(run.err()).isEmpty();
        assertThat(run.rows()).hasSize(rows).allSatisfy(row -> assertThat(row).endsWith("Pass"));
        assertThat(run.status()).isZero();
    }

    @ParameterizedTest
    @MethodSource("sized")
    void intactDataPassesInEveryKindOfBuffer(Benchmark benchmark) {
        int ranks = benchmark.toString().matches("osu_(latency|bw|bibw|get_bw|put_bw)") ? 2 : 3;
        for (String kind : List.of("library", "native", "heap")) {
            String line = benchmark + " --sizes 0,1,1001,40000 -c -i 1 -x 0 --offsets 1,3 --buffers " + kind;
            assertPasses(Gatun.bench(ranks, line), 4);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "osu_allreduce -T mpi_int --algorithm ring",
                "osu_allreduce -T mpi_float --touch --buffers heap",
                "osu_allreduce -T mpi_double -l",
                "osu_allreduce -T bf16 --threads 2",
                "osu_iallreduce -T fp16 -l -f",
                "osu_reduce -T mpi_float -l",
                "osu_reduce_scatter -T mpi_int -l",
                "osu_reduce_scatter_block -T bf16 -l --algorithm butterfly",
                "osu_mbw_mr -b multiple -W 3 -R 0"
            })
    void intactDataPassesWithEveryOption(String line) {
        assertPasses(Gatun.bench(3, line + " --sizes 8,1001,300000 -c -i 1 -x 0"), 3);
    }

    @ParameterizedTest
    @MethodSource("sized")
    void oneFlippedBitFailsTheRunAtThatSize(Benchmark benchmark) {
        Gatun run = Gatun.bench(
                2, List.of(FaultyTransport.corruptingTcp(_ -> true)), benchmark + " --sizes 8,1000,16 -c -i 1 -x 0");
        assertThat(run.rows()).extracting(List::getLast).containsExactly("Pass", "Fail");
        assertThat(run.err())
                .contains("DATA VALIDATION ERROR: " + benchmark + " at 1000 bytes")
                .containsPattern("(byte|element) " + FaultyTransport.DAMAGED_BYTE + " ");
        assertThat(run.status()).isEqualTo(1);
    }

    @Test
    void offsetsReachTheDevice() {
        String get = "osu_get_bw --sizes 64K -W 2 -i 1 -x 0 -c --paths --offsets ";
        assertThat(Gatun.bench(2, List.of(new HostileFabric(HostileRules.ARIES)), get + "0,0")
                        .out())
                .contains("Pass", "direct=131072 bounced=0");
        assertThat(Gatun.bench(2, List.of(new HostileFabric(HostileRules.ARIES)), get + "1,1")
                        .out())
                .contains("Pass", "direct=131064 bounced=8");
    }
}
