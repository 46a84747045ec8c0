package dev.gatun.transport.verbs;

import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_PORT_ACTIVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gatun.testkit.HostileFabric;
import dev.gatun.testkit.HostileRules;
import dev.gatun.transport.Job;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Probe;
import dev.gatun.transport.spi.TransportProvider;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PortChoiceTest {
    private static Model withGids(String table) {
        return Model.roce()
                .with(model -> model.gids = Arrays.stream(table.split("; "))
                        .map(entry -> entry.split("="))
                        .collect(Collectors.toMap(entry -> Integer.valueOf(entry[0]), entry -> entry[1])));
    }

    private static Probe probe(Settings settings, Model... models) {
        StrictFabric fabric = new StrictFabric(models);
        Probe probe = fabric.provider().probe(settings);
        fabric.verify();
        return probe;
    }

    private static Map<String, String> details(Settings settings, Model... models) {
        return ((Probe.Usable) probe(settings, models)).details();
    }

    private static String reason(Settings settings, Model... models) {
        return ((Probe.Unusable) probe(settings, models)).reason();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0=v1 fe80::#; 1=v2 fe80::#; 2=v1 10.0.0.#; 3=v2 10.0.0.#   | 10.0.0.1 (RoCE v2, index 3)
            0=v1 fe80::#; 1=v2 fe80::#; 2=v1 fd00::#; 3=v2 fd00::#     | fd00:0:0:0:0:0:0:1 (RoCE v2, index 3)
            4=v2 ::; 17=v2 fe80::#; 255=v2 10.0.0.#; 300=v2 10.1.0.#   | 10.0.0.1 (RoCE v2, index 255)
            0=v2 169.254.0.#; 1=v2 2001:db8::#                         | 2001:db8:0:0:0:0:0:1 (RoCE v2, index 1)
            0=v1 fe80::#; 1=v2 fe80::#                                 | fe80:0:0:0:0:0:0:1 (RoCE v2, link-local, index 1)
            0=v1 fe80::#; 1=v1 10.0.0.#                                | 10.0.0.1 (RoCE v1, index 1)
            """)
    void theBestGidIsReportedAndCarriesAJob(String table, String chosen) {
        assertThat(details(Settings.defaults(), withGids(table))).containsEntry("GID", chosen);
        StrictFabric fabric = new StrictFabric(withGids(table));
        fabric.linkLocalReaches = chosen.contains("link-local");
        Jobs.run(fabric, 2, Jobs.End::useEverything);
    }

    @Test
    void ranksWithDifferentTablesAgreeOnAFamilyPairByPair() {
        List<String> tables = List.of("3=v2 10.0.0.#", "5=v2 fd00::#; 9=v2 10.0.0.#", "1=v2 fd00::#; 0=v2 10.0.0.#");
        Jobs.run(new StrictFabric(rank -> List.of(withGids(tables.get(rank)))), 3, Jobs.End::useEverything);
        Jobs.run(
                new StrictFabric(rank -> List.of(withGids(rank == 0 ? "7=v2 fd00::#" : tables.get(1)))),
                3,
                Jobs.End::useEverything);
    }

    @Test
    void ranksWithNoFamilyInCommonAreToldAtTheStart() {
        StrictFabric fabric = new StrictFabric(rank -> List.of(withGids(rank == 0 ? "0=v2 10.0.0.#" : "0=v2 fd00::#")));
        assertThatThrownBy(() -> Jobs.run(fabric, 2, _ -> {}))
                .hasMessageContainingAll("10.0.0.1", "fd00:0:0:0:0:0:0:2", "GATUN_VERBS_GID_INDEX");
    }

    @Test
    void theGidCanBeOverridden() {
        assertThat(details(Settings.defaults().with("verbs.gid-index", "2"), Model.roce()))
                .containsEntry("GID", "10.0.0.1 (RoCE v1, index 2)");
        assertThat(reason(Settings.defaults().with("verbs.gid-index", "9"), Model.roce()))
                .contains("strict0:1 has no GID at index 9", "GATUN_VERBS_GID_INDEX");
    }

    @Test
    void theBestPortIsActiveRoutableAndFastUnlessAnotherIsNamed() {
        Model[] models = {
            Model.infiniBand().with(model -> model.state = 1),
            Model.roce().with(model -> model.iwarp = true),
            withGids("0=v2 fe80::#").with(model -> model.speed = 128),
            Model.roce().with(model -> model.speed = 4),
            withGids("0=v2 fd00::#").with(model -> model.speed = 64)
        };
        for (int i = 0; i < models.length; i++) {
            models[i].name = "hca" + i;
        }
        assertThat(details(Settings.defaults(), models))
                .containsEntry("device", "hca4:1")
                .containsEntry("link", "RoCE, 200 Gb/s");
        for (String typed : List.of("hca3", " HCA3 ", "hca3:1", "hca3 : 1")) {
            assertThat(details(Settings.defaults().with("verbs.device", typed), models))
                    .containsEntry("device", "hca3:1");
        }
        for (String typed : List.of("hca9", "hca3:2")) {
            assertThat(reason(Settings.defaults().with("verbs.device", typed), models))
                    .contains("GATUN_VERBS_DEVICE", typed, "hca0, hca1, hca2, hca3, hca4");
        }
        assertThat(reason(Settings.defaults(), models[0], models[1]))
                .contains("hca0:1 is down", "hca1 is not an InfiniBand or RoCE device");
        models[0].state = IBV_PORT_ACTIVE();
        assertThat(details(Settings.defaults(), models)).containsEntry("link", "InfiniBand, LID 40001, 100 Gb/s");
    }

    @Test
    void infiniBandCarriesGidsIfEitherEndNeedsThem() {
        Jobs.run(
                new StrictFabric(rank -> List.of(Model.infiniBand().with(model -> model.needsGlobalRoute = rank == 0))),
                3,
                Jobs.End::useEverything);
    }

    @Test
    void aHostWithoutADeviceSaysWhatIsMissing() {
        assertThat(reason(Settings.defaults())).contains("no RDMA device", "ib_uverbs", "/dev/infiniband");
    }

    @Test
    void aHostWithoutTheLibrarySaysWhatToInstallAndUsesAnotherTransport() {
        TransportProvider missing = new VerbsProvider(() -> {
            NativeVerbs.requireLibrary("libibverbs-absent.so.1");
            throw new AssertionError("found");
        });
        assertThat(((Probe.Unusable) missing.probe(Settings.defaults())).reason())
                .contains("is not installed", "rdma-core");
        Job.runThreads(2, Settings.defaults(), List.of(missing, new HostileFabric(HostileRules.SEND_ONLY)), job -> {
            assertThat(job.transportTo(1 - job.rank())).isNotEqualTo("verbs");
            new Jobs.End(job).useEverything();
            job.barrier();
        });
        assertThatThrownBy(() -> NativeVerbs.requireLibrary("libm.so.6")).hasMessageContaining("rdma-core 32 or later");
    }
}
