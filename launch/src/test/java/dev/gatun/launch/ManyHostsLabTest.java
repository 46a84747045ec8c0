package dev.gatun.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.testkit.Child;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The bootstrap alone, on hosts whose names resolve to loopback and most of whose addresses lead nowhere. */
@Tag("lab")
class ManyHostsLabTest {
    private static final String HOSTS = Child.projectFile("lab/hosts");

    /** Real Hydra, with rank R moved into the network of host R. */
    private static final List<String> HYDRA = List.of(
            "--alone",
            "mpiexec.hydra",
            "-launcher",
            "fork",
            "-localhost",
            "127.0.0.1",
            "-hosts",
            "a,b,c",
            "-n",
            "3",
            "sh",
            "-c",
            "exec nsenter --net=/run/netns/host$PMI_RANK \"$@\"",
            "rank");

    private static Child start(List<String> launcher, String scenario) {
        List<String> command = new ArrayList<>(List.of(HOSTS));
        command.addAll(launcher);
        command.addAll(Child.java(Scenario.class, scenario));
        return Child.start(Map.of("HOSTS_SCRIPT", HOSTS, "GATUN_LINK_TIMEOUT", "2s"), command);
    }

    @Test
    void everyRankKnowsAnAddressThatReachedAnotherHost() {
        try (Child job = start(List.of(), "address")) {
            String out = job.succeeds();
            for (int rank = 0; rank < 6; rank++) {
                assertThat(out).contains("rank " + rank + " at /10.1.0." + (1 + rank / 2));
            }
        }
    }

    @Test
    void ranksFindTheOneAddressThatWorksAndBothSidesOfACutLinkNameTheOther() {
        try (Child job = start(HYDRA, "cut")) {
            assertThat(job.succeeds())
                    .contains("rank 0 saw rank 2 cannot be reached", "rank 1 saw rank 2 cannot be reached")
                    .contains("rank 2 saw rank 0 cannot be reached");
        }
    }

    @Test
    void withoutASecretAnotherUserIsHungUpOn() {
        // The caller says nothing, so its read ends only if the hub hangs up.
        String script = """
                GATUN_RANK=0 GATUN_SIZE=2 GATUN_RENDEZVOUS=localhost:29500 "$@" &
                until ss -Hltn | grep -q :29500; do sleep 0.05; done
                call='exec 3<>/dev/tcp/127.0.0.1/29500; read -t $0 -u 3; echo $?'
                echo "other $(setpriv --reuid nobody bash -c "$call" 60) same $(bash -c "$call" 0.5)"
                GATUN_RANK=1 GATUN_SIZE=2 GATUN_RENDEZVOUS=localhost:29500 "$@" && wait $!
                """;
        List<String> command = new ArrayList<>(List.of(Child.projectFile("lab/node"), "bash", "-c", script, "job"));
        command.addAll(Child.java(Scenario.class, "gather"));
        try (Child job = Child.start(command)) {
            assertThat(job.succeeds()).contains("other 1 same 142", "rank 1 of 2 gathered 0,1");
        }
    }
}
