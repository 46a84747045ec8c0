package dev.gatun.collectives;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.collectives.cases.Scenario;
import dev.gatun.collectives.cases.Scenarios;
import dev.gatun.collectives.cases.Trial;
import dev.gatun.testkit.HostileFabric;
import dev.gatun.testkit.HostileRules;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A compact run of every algorithm: on the transport that {@code GATUN_TRANSPORT} names, and on hostile ones. */
class CollectivesOverTransportTest {
    private static final int RANKS = 3;

    private static void exercise(Communicator world, List<Scenario> scenarios) {
        Trial.runAll(world, scenarios, null);
        try (Communicator pair = world.split(world.rank() / 2, 0)) {
            assertThat(pair.allreduce(1, Op.SUM)).isEqualTo(world.rank() < 2 ? 2 : 1);
        }
        world.setAllreduceThreads(2);
        int[] values = new int[140_001];
        Arrays.setAll(values, i -> i + world.rank());
        world.allreduce(values, Op.SUM);
        assertThat(values).startsWith(3, 6).endsWith(3 * values.length);
    }

    private static List<Scenario> scenarios(int maxBytes) {
        Scenarios draw = new Scenarios(RANKS, 8);
        List<Scenario> scenarios = new ArrayList<>(draw.ofEveryAlgorithm(2, maxBytes));
        scenarios.addAll(draw.ofEveryCollective(Scenarios.AUTO, 2, 64));
        return scenarios;
    }

    @Test
    void onTheChosenTransport() {
        List<Scenario> scenarios = scenarios(100_000);
        Communicator.runThreads(RANKS, world -> exercise(world, scenarios));
    }

    static Stream<HostileRules> hostileRules() {
        return Stream.of(HostileRules.ARIES, HostileRules.GEMINI, HostileRules.SEND_ONLY, HostileRules.ODD);
    }

    @ParameterizedTest
    @MethodSource("hostileRules")
    void onAHostileTransport(HostileRules rules) {
        List<Scenario> scenarios = scenarios(10_000);
        new HostileFabric(rules).run(RANKS, job -> exercise(Communicator.open(job), scenarios));
    }
}
