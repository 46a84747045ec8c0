package dev.gatun.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.testkit.Child;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The bootstrap under real Hydra, Open MPI and Slurm. */
@Tag("lab")
class ClusterLaunchersLabTest {
    private static Child start(Map<String, String> variables, String launcher, int ranks, String scenario) {
        List<String> command = new ArrayList<>(List.of(Child.projectFile("lab/launch"), launcher, "" + ranks));
        command.addAll(Child.java(Scenario.class, scenario));
        return Child.start(variables, command);
    }

    @ParameterizedTest
    @ValueSource(strings = {"hydra", "hydra-port", "hydra-hosts", "openmpi", "srun", "srun-pmi2", "srun-pmix"})
    void ranksFindEachOther(String launcher) {
        try (Child job = start(Map.of(), launcher, 3, "gather")) {
            assertThat(job.succeeds())
                    .contains("rank 0 of 3 gathered 0,1,2", "rank 1 of 3 gathered 0,1,2", "rank 2 of 3 gathered 0,1,2");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"hydra", "openmpi", "srun-pmi2"})
    void theTimeoutNamesTheRankThatNeverArrives(String launcher) {
        try (Child job = start(Map.of("GATUN_JOIN_TIMEOUT", "1s"), launcher, 2, "late")) {
            job.await("a timeout", () -> job.err().contains("did not join") || !job.isAlive());
            assertThat(job.err()).contains("rank 1 did not join the job within 1s");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"hydra", "srun"})
    void aRankThatVanishesFailsTheOthersThoughTheLauncherSeesNothingWrong(String launcher) {
        try (Child job = start(Map.of(), launcher, 2, "no-close")) {
            assertThat(job.awaitExit()).isNotZero();
            assertThat(job.err()).contains("rank 1 died, or exited without closing");
        }
    }
}
