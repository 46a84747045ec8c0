package dev.gatun.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine.ParameterException;

class UsageTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            ""                                        | Missing required subcommand
            bnech                                     | Did you mean: gatun bench
            bench                                     | Missing required parameter: 'TEST'
            bench osu_nope                            | osu_latency, osu_bw
            bench osu_latency -W 8                    | -W/--window-size does not apply to osu_latency
            bench osu_bw --touch                      | --touch does not apply to osu_bw
            bench osu_bw -f                           | -f/--full does not apply to osu_bw
            bench osu_bw -p 1                         | -p/--num-pairs does not apply to osu_bw
            bench osu_get_bw -T mpi_int               | -T/--type does not apply to osu_get_bw
            bench osu_bcast -l                        | -l/--in-place does not apply to osu_bcast
            bench osu_bcast --threads 2               | --threads does not apply to osu_bcast
            bench osu_barrier --sizes 8               | --sizes does not apply to osu_barrier
            bench osu_barrier --plot a.svg            | --plot does not apply to osu_barrier
            bench osu_allreduce --degree 2            | --degree does not apply to osu_allreduce
            bench osu_bw -D cont                      | '-D'
            bench osu_bw -n 3                         | osu_bw needs exactly 2 ranks, not 3
            bench osu_bcast -n 1                      | osu_bcast needs at least 2 ranks, not 1
            bench osu_bcast -n 99999                  | from 1 to 4096
            bench osu_bw --sizes 8,,16                | --sizes cannot take ''
            bench osu_bw --sizes 1.5K                 | --sizes cannot take '1.5K'
            bench osu_bw --sizes -8                   | --sizes cannot take '-8'
            bench osu_bw --sizes 9999999G             | at most 1024G
            bench osu_bw --sizes 8 -m 8               | either -m or --sizes
            bench osu_bw -m 64:8                      | -m 64:8 holds no size
            bench osu_bw -m 1:2:3                     | -m cannot take '2:3'
            bench osu_allreduce --sizes 2 -T mpi_int  | 2 bytes hold no MPI_INT
            bench osu_allreduce -m 1G:2G              | raise -M
            bench osu_bw -i 0                         | -i must be 1 or more, not 0
            bench osu_bw -x -1                        | -x must be 0 or more, not -1
            bench osu_bw -W 0                         | -W must be from 1
            bench osu_bw -z101                        | -z must be from 1 to 100
            bench osu_bw -u 3                         | -u applies only with -c
            bench osu_mbw_mr -n 4 -p 3                | -p must be from 1 to 2, not 3
            bench osu_bw -T long                      | -T cannot be 'long': choose from mpi_char
            bench osu_bw -b many                      | choose from single, multiple
            bench osu_get_bw -s fence                 | -s cannot be 'fence': choose from flush
            bench osu_bw --buffers gpu                | library, native, heap
            bench osu_bw --offsets 1                  | --offsets takes two numbers
            bench osu_bw --transport ib               | choose from auto, shm, tcp, verbs, ugni
            bench osu_allreduce --algorithm tree      | rabenseifner
            bench osu_allreduce --threads 0           | --threads must be from 1
            bench bcast_tree --degree 0               | --degree must be from 1
            bench bcast_tree --degree 8:2             | the end of --degree must be from 8
            bench bcast_tree --reply 2                | --reply cannot be '2'
            bench osu_bw --json no/such/a.json        | does not exist
            bench osu_bw --json .                     | is a folder
            bench osu_bw --plot a.png                 | must end in .svg
            run -n 2                                  | 'MAIN'
            run -n 0 Hello                            | from 1 to 4096
            run -n 2 missing.jar                      | missing.jar
            plot a.json                               | --output
            plot missing.json -o a.svg                | cannot read missing.json
            plot a b --label one -o a.svg             | once for each of the 2 runs
            """)
    void wrongUsageIsRefusedBeforeAnyRankStarts(String line, String complaint) {
        Gatun run = Gatun.run(line);
        assertThat(run.err()).contains(complaint).doesNotContain("Exception");
        assertThat(run.out()).isEmpty();
        assertThat(run.status()).isEqualTo(2);
    }

    @Test
    void ranksOfAnotherLauncherRefuseAJobOfTheWrongSize() {
        assertThatThrownBy(() -> Gatun.bench(3, "osu_bw"))
                .isInstanceOf(ParameterException.class)
                .hasMessageContaining("exactly 2 ranks, not 3");
        assertThatThrownBy(() -> Gatun.bench(3, "osu_bcast -n 4")).hasMessageContaining("the launcher started 3");
    }

    @Test
    void helpAndVersionSucceed() {
        assertThat(Gatun.run("--help").out()).contains("bench", "run", "info", "plot");
        assertThat(Gatun.run("bench -h").out()).contains("osu_reduce_scatter_block", "--sizes", "--transport");
        assertThat(Gatun.run("bench -v").out()).startsWith("gatun ");
        assertThat(Gatun.run("run --help").status()).isZero();
    }
}
