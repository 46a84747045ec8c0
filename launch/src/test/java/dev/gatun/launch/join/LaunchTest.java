package dev.gatun.launch.join;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.Settings;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LaunchTest {
    private record Environment(Launch launch, Settings settings) {
        static Environment of(String assignments) {
            Map<String, String> variables = new HashMap<>();
            Settings settings = Settings.defaults();
            for (String assignment : assignments.strip().split(" +", -1)) {
                String[] sides = assignment.split("=", 2);
                variables.put(sides[0], sides[1]);
                if (sides[0].startsWith("GATUN_") && !sides[0].equals("GATUN_SECRET")) {
                    settings = settings.with(sides[0].substring("GATUN_".length()), sides[1]);
                }
            }
            return new Environment(new Launch(variables, settings), settings);
        }

        void isRefusedWith(String... words) {
            assertThatThrownBy(() -> EnvironmentBootstrap.join(launch, settings))
                    .isInstanceOf(GatunException.class)
                    .hasMessageContainingAll(words);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            NONE    | HOME=/root RANK=3
            NONE    | SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_JOB_ID=9
            NONE    | SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1 SLURM_PTY_PORT=1 PMIX_RANK=0
            NONE    | PMI_FD=5 GATUN_LAUNCHER=None
            PMI     | PMI_FD=5 SLURM_PROCID=1 SLURM_STEP_ID=0
            PMI     | PMI_PORT=a:1 PMIX_RANK=0
            PMI     | PMI_FD=5 PMI_SIZE=2 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 SLURM_PTY_PORT=1
            PMIX    | PMIX_RANK=1 SLURM_PROCID=1
            PMIX    | PMIX_RANK=1 OMPI_COMM_WORLD_RANK=1 PMI_FD=5
            ADDRESS | PMI_FD=5 TORCHELASTIC_RUN_ID=a RANK=1 WORLD_SIZE=2
            ADDRESS | PMI_FD=5 GATUN_RENDEZVOUS=a:1
            LOCAL   | GATUN_LAUNCHER=local SLURM_PROCID=1 PMI_FD=5
            """)
    void theInnermostLauncherCounts(Launch.Kind kind, String assignments) {
        assertThat(Environment.of(assignments).launch.kind()).isEqualTo(kind);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2 of 4 at n0:7        | GATUN_RANK=2 GATUN_SIZE=4 GATUN_RENDEZVOUS=n0:7 SLURM_PROCID=1 SLURM_NTASKS=9
            2 of 4 at [fd00::1]:7 | ALPS_APP_PE=2 GATUN_SIZE=4 GATUN_RENDEZVOUS=[fd00::1]:7
            2 of 4 at job-0.job:7 | JOB_COMPLETION_INDEX=2 GATUN_SIZE=4 GATUN_RENDEZVOUS=job-0.job:7
            2 of 4 at n0:29500    | RANK=2 WORLD_SIZE=4 MASTER_ADDR=n0 MASTER_PORT=29500 SLURM_PROCID=1 SLURM_NTASKS=2
            2 of 4 at n0:8        | RANK=2 WORLD_SIZE=4 MASTER_ADDR=n0 MASTER_PORT=7 TORCHELASTIC_USE_AGENT_STORE=True
            2 of 4 at localhost:7 | RANK=2 WORLD_SIZE=4 LOCAL_WORLD_SIZE=4 MASTER_ADDR=n0 MASTER_PORT=7
            2 of 4 at n08:20046   | SLURM_PROCID=2 SLURM_NTASKS=8 SLURM_STEP_NUM_TASKS=4 SLURM_STEP_NODELIST=n[08-11]
            """)
    void readsRankSizeAndAddress(String expected, String assignments) {
        Launch launch = Environment.of(assignments).launch;
        InetSocketAddress address = launch.address();
        assertThat(launch.rank() + " of " + launch.size() + " at " + address.getHostString() + ":" + address.getPort())
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            GATUN_RENDEZVOUS | SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_NTASKS=4
            GATUN_RENDEZVOUS | SLURM_PROCID=3 SLURM_NTASKS=4
            GATUN_RENDEZVOUS | OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=4
            GATUN_RENDEZVOUS | PMI_RANK=0 PMI_SIZE=4
            GATUN_RENDEZVOUS | RANK=0 WORLD_SIZE=4
            GATUN_SIZE       | ALPS_APP_PE=0
            GATUN_SIZE       | PALS_RANKID=0
            GATUN_SIZE       | JOB_COMPLETION_INDEX=0
            GATUN_SIZE       | GATUN_RANK=0
            GATUN_RANK       | GATUN_SIZE=4
            GATUN_RANK       | WORLD_SIZE=4
            GATUN_SECRET     | SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_NTASKS=4 SLURM_STEP_NODELIST=0.0.0.0
            no rank 4        | RANK=4 WORLD_SIZE=4
            must be a number | RANK=one WORLD_SIZE=4
            has closed it    | PMI_FD=9999 PMI_RANK=0 PMI_SIZE=4
            cannot be loaded | PMIX_RANK=0 GATUN_PMIX_LIBRARY=/absent/libpmix.so.2
            """)
    void aLaunchedProcessNeverBecomesRankZeroOfOne(String remedy, String assignments) {
        Environment.of(assignments).isRefusedWith(remedy);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            n1     | n1
            n1     | n1,n2
            n007   | n[007,009-011],m1
            r01n3x | r[01-02]n[3,5]x,login
            """)
    void findsTheFirstHostOfASlurmList(String first, String list) {
        assertThat(Launch.firstHost(list)).isEqualTo(first);
    }

    @ParameterizedTest
    @ValueSource(strings = {"node1", "node1:", ":5", "node1:0", "node1:65536", "node1:http", "fd00::1", "::1:5"})
    void refusesAnAddressThatIsIncompleteOrAmbiguous(String address) {
        assertThatThrownBy(() -> Launch.parseAddress(address)).hasMessageContaining("'" + address + "'");
    }

    @Test
    void aSecretFileMustBePrivateAndHoldASecret(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("secret"), "fifteen letters\r\n");
        String job = "GATUN_RANK=0 GATUN_SIZE=2 GATUN_RENDEZVOUS=localhost:1 GATUN_SECRET_FILE=" + file;
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
        Environment.of(job).isRefusedWith("chmod 600");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
        Environment.of(job).isRefusedWith("under 16 bytes");
        Environment.of(job + " GATUN_SECRET=x").isRefusedWith("unset one");
        Files.writeString(file, "\n");
        Environment.of(job).isRefusedWith("must hold a secret");
        Environment.of(job + "-absent").isRefusedWith("cannot read", "secret-absent");
    }
}
