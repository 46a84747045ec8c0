package dev.gatun.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.bench.report.Json;
import dev.gatun.bench.validate.Finding;
import dev.gatun.bench.validate.Link;
import dev.gatun.bench.validate.ValidationReport;
import dev.gatun.testkit.Child;
import dev.gatun.transport.Job;
import dev.gatun.transport.spi.Probe;
import dev.gatun.transport.spi.TransportProvider;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.w3c.dom.Element;

/** The options, reports and exit status of {@code gatun validate}. */
class ValidateCommandTest {
    private static final List<TransportProvider> SHM =
            List.of(FaultyTransport.of("shm", FaultyTransport.Call::proceed));

    @TempDir
    Path folder;

    private String file(String name) {
        return folder.resolve(name).toString();
    }

    private Element xml(String name) throws Exception {
        return DocumentBuilderFactory.newDefaultInstance()
                .newDocumentBuilder()
                .parse(folder.resolve(name).toFile())
                .getDocumentElement();
    }

    private String baseline(Link... links) throws Exception {
        Files.writeString(
                folder.resolve("old.json"), "{\"formatVersion\": 1, \"links\": " + Json.text(List.of(links)) + "}");
        return file("old.json");
    }

    @Test
    void aHealthyMachinePassesOnEveryUsableTransport() throws Exception {
        Validated run = Validated.run(
                2, Job.installedTransports(), "--json", file("r.json"), "--junit", file("r.xml"), "--progress");
        assertThat(run.status()).as(run.out()).isZero();
        assertThat(run.out()).contains("rank 0 to 1: shm (the best transport)", "PASSED: 0 failures");
        assertThat(run.err()).containsOnlyOnce("shm: integrity").contains("tcp: links");
        ValidationReport report = Json.parse(Files.readString(folder.resolve("r.json")), ValidationReport.class);
        assertThat(report.passed()).isTrue();
        assertThat(report.ranks()).hasSize(2);
        assertThat(report.links()).extracting(Link::transport).contains("shm", "tcp");
        assertThat(report.findings())
                .filteredOn(finding -> finding.scope().equals("shm"))
                .extracting(Finding::check)
                .containsExactly(
                        "device",
                        "send",
                        "put",
                        "get",
                        "atomics",
                        "rdma path",
                        "unaligned gets",
                        "collectives",
                        "links");
        assertThat(xml("r.xml").getAttribute("failures")).isEqualTo("0");
        assertThat(xml("r.xml").getAttribute("tests"))
                .isEqualTo(String.valueOf(
                        xml("r.xml").getElementsByTagName("testcase").getLength()));

        Validated again = Validated.run(
                2, SHM, "--transport", "shm", "--baseline", file("r.json"), "--tolerance", "99.9%", "--no-progress");
        assertThat(again.status()).as(again.out()).isZero();
        assertThat(again.out()).containsPattern("shm +baseline +pass");
        assertThat(again.err()).isEmpty();
    }

    @Test
    void missedLimitsARegressionAndALostTransportFail() throws Exception {
        String old = baseline(new Link("shm", 1, 0, 0.001, 1e9), new Link("verbs", 0, 1, 1, 1000));
        List<String> failures = Validated.run(
                        2, SHM, "--min-bandwidth", "100000GB/s", "--max-latency", "1ns", "--baseline", old)
                .failures();
        assertThat(failures).hasSize(3);
        assertThat(failures.get(0)).contains("shm limits FAIL rank 0 and rank 1", "below 100000000 MB/s and latency");
        assertThat(failures.get(1)).contains("shm baseline FAIL rank 0 and rank 1", "below 250000000 MB/s");
        assertThat(failures.get(2)).contains("verbs baseline FAIL 1 of its links could not be measured");
    }

    @Test
    void aNamedTransportThatIsUnusableFailsAndItsReasonStaysText() throws Exception {
        String reason = "<no> \"such\" & \u0001 device";
        TransportProvider absent = FaultyTransport.of(
                "shm", call -> call.method().equals("probe") ? new Probe.Unusable(reason) : call.proceed());
        Validated run = Validated.run(2, List.of(absent), "--transport", "shm", "--junit", file("r.xml"), "--json");
        assertThat(run.status()).isEqualTo(1);
        assertThat(Json.parse(run.out(), ValidationReport.class).findings())
                .anyMatch(finding -> finding.status() == Finding.Status.FAIL
                        && finding.message().equals("all ranks: unusable: " + reason));
        assertThat(xml("r.xml").getElementsByTagName("failure").item(0).getTextContent())
                .contains("<no> \"such\" & ? device");
    }

    @Test
    void wrongUsageEndsEveryRankWithStatus2() throws Exception {
        String old = baseline(new Link("shm", 0, 3, 1, 1));
        Validated otherSize = Validated.run(2, SHM, "--baseline", old);
        assertThat(otherSize.status()).isEqualTo(2);
        assertThat(otherSize.err()).containsOnlyOnce("it has 4 ranks and this run has 2");
        assertThat(Validated.run(2, SHM, "--baseline", old, "--json", old).err())
                .contains("different files");
        assertThat(Validated.run(1, SHM).err()).contains("at least 2 ranks");
    }

    /** {@return what the script printed, when run as a rank or a launcher after {@code prefix}} */
    private static String validate(List<String> prefix, String... options) {
        List<String> command = new ArrayList<>(prefix);
        command.addAll(List.of(Child.projectFile("gatun"), "validate"));
        command.addAll(List.of(options));
        try (Child gatun = Child.start(command)) {
            return gatun.succeeds();
        }
    }

    @Test
    @Tag("lab")
    void aLowMemlockLimitIsSeenInsideRanksOfAnotherLauncher() {
        String limitRankOne = "[ $PMI_RANK = 0 ] || ulimit -l 64; exec \"$@\"";
        assertThat(validate(
                        List.of("mpiexec.hydra", "-localhost", "127.0.0.1", "-n", "2", "sh", "-c", limitRankOne, "sh")))
                .containsPattern("memlock +WARN +rank 1 .*: locked memory is limited to 64 KiB")
                .contains("ulimit -l unlimited")
                .containsOnlyOnce("PASSED");
    }

    @Test
    @Tag("lab")
    void theGeminiStandInPasses() {
        assertThat(validate(List.of(Child.projectFile("lab/ugni-sim"), "--device", "gemini"), "--transport", "ugni"))
                .containsPattern("ugni +rdma path +pass")
                .containsPattern("ugni +unaligned gets +pass");
    }
}
