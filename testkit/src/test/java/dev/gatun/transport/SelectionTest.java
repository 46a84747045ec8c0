package dev.gatun.transport;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gatun.testkit.HostileFabric;
import dev.gatun.testkit.HostileRules;
import dev.gatun.transport.spi.Device;
import dev.gatun.transport.spi.Member;
import dev.gatun.transport.spi.Probe;
import dev.gatun.transport.spi.TransportProvider;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Which transport each pair of ranks takes. "near" reaches one host, and "far" every rank. */
class SelectionTest {
    private final HostileFabric nearFabric = new HostileFabric(HostileRules.MAPPED);
    private final HostileFabric farFabric = new HostileFabric(HostileRules.GEMINI);

    private record Provider(String name, int priority, HostileFabric fabric, Supplier<Probe> result)
            implements TransportProvider {
        @Override
        public Probe probe(Settings settings) {
            return result.get();
        }

        @Override
        public Device open(Member member) {
            return fabric.open(member);
        }
    }

    private Provider near(int host) {
        return new Provider(
                "near", 9, nearFabric, () -> new Probe.Usable("host " + host, HostileRules.MAPPED.limits(), Map.of()));
    }

    private Provider brokenNear() {
        return new Provider("near", 9, nearFabric, () -> new Probe.Unusable("no library"));
    }

    private Provider far() {
        return new Provider("far", 1, farFabric, () -> farFabric.probe(Settings.defaults()));
    }

    private static void run(
            int ranks, String transport, IntFunction<List<TransportProvider>> providers, Job.Body<Job> body) {
        Settings settings = Settings.defaults().with(Settings.TRANSPORT, transport);
        new ThreadRanks(ranks).run(rank -> Job.join(rank, settings, providers.apply(rank.rank())), body);
    }

    @AfterEach
    void noRuleWasBroken() {
        nearFabric.verify();
        farFabric.verify();
    }

    @Test
    void ranksThatAgreeOnTheBestNeverProbeAnother() {
        Provider untouched = new Provider("far", 1, farFabric, () -> {
            throw new AssertionError("probed");
        });
        run(2, "auto", _ -> List.of(untouched, near(0)), job -> {
            assertThat(job.transportTo(1 - job.rank())).isEqualTo("near");
            assertThat(job.explainTransportTo(1 - job.rank())).isEqualTo("the best transport");
        });
    }

    @Test
    void aTransportAskedForByNameIsTakenOverABetterOne() {
        run(2, " FAR ", _ -> List.of(near(0), far()), job -> {
            assertThat(job.transportTo(0)).isEqualTo("far");
            assertThat(job.explainTransportTo(0)).isEqualTo("asked for by name");
        });
    }

    @Test
    void anUnusableTransportAskedForByNameFailsEveryRankWithTheReason() {
        Settings settings = Settings.defaults().with(Settings.TRANSPORT, "near");
        Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
        assertThatThrownBy(() -> new ThreadRanks(3)
                        .run(
                                rank -> {
                                    try {
                                        return Job.join(
                                                rank,
                                                settings,
                                                List.of(rank.rank() == 1 ? brokenNear() : near(0), far()));
                                    } catch (GatunException e) {
                                        failures.add(e);
                                        throw e;
                                    }
                                },
                                _ -> {}))
                .isInstanceOf(GatunException.class);
        assertThat(failures)
                .hasSize(3)
                .allSatisfy(failure -> assertThat(failure).hasMessageContaining("near is unusable: no library"));
    }

    @Test
    void aNamedTransportThatCannotReachAPeerIsAnError() {
        assertThatThrownBy(() -> run(2, "near", rank -> List.of(near(rank), far()), _ -> {}))
                .hasMessageContainingAll("no transport reaches", "GATUN_TRANSPORT=auto");
    }

    @Test
    void aMisspelledOrAbsentTransportIsAnErrorWithTheRemedy() {
        assertThatThrownBy(() -> run(1, "naer", _ -> List.of(near(0), far()), _ -> {}))
                .hasMessageContainingAll("'naer'", "The choices are auto, near, far");
        assertThatThrownBy(() -> run(1, "auto", _ -> List.of(), _ -> {})).hasMessageContaining("class path");
    }

    @Test
    void eachPeerHasItsOwnExplanation() {
        run(4, "auto", rank -> List.of(rank == 3 ? brokenNear() : near(rank / 2), far()), job -> {
            List<String> explanations = IntStream.range(0, 4)
                    .mapToObj(peer -> job.transportTo(peer) + ": " + job.explainTransportTo(peer))
                    .toList();
            if (job.rank() == 0) {
                assertThat(explanations)
                        .containsExactly(
                                "near: the best transport",
                                "near: the best transport",
                                "far: near does not reach it",
                                "far: near is unusable on rank 3");
            } else if (job.rank() == 3) {
                assertThat(explanations).containsOnly("far: near is unusable here (no library)");
            }
            assertThat(IntStream.range(0, 4).map(job::hostOf)).containsExactly(0, 0, 2, 3);
        });
    }

    @Test
    void oneKeyServesPeersOnDifferentTransportsAndTheirAtomicsAgree() {
        int adds = 200;
        run(3, "auto", rank -> List.of(near(rank / 2), far()), job -> {
            Channel channel = job.openChannel();
            MemorySegment memory = job.allocate(4 * Long.BYTES);
            RemoteKey key = RemoteKey.fromBytes(
                    job.allgather(channel.register(memory).key().toBytes()).getFirst());
            channel.put(MemorySegment.ofArray(new long[] {job.rank() + 10L}), key, (job.rank() + 1L) * Long.BYTES);
            for (int i = 0; i < adds; i++) {
                channel.fetchAdd(key, 0, 1, null);
            }
            channel.flush();
            job.barrier();
            MemorySegment copy = job.allocate(key.size());
            channel.get(copy, key, 0);
            channel.flush();
            assertThat(copy.toArray(JAVA_LONG)).containsExactly(3L * adds, 10, 11, 12);
            job.barrier();
        });
        assertThat(farFabric.traffic().sent())
                .as("the far device's atomics are not atomic with a CPU's, so they travel as messages")
                .isEqualTo((long) adds * Wire.ATOMIC_BYTES);
    }

    @Test
    void aDeviceThatFailsToOpenOnOneRankFailsTheOthers() {
        HostileFabric dying = new HostileFabric(HostileRules.ARIES);
        dying.kill(1);
        assertThatThrownBy(() -> dying.run(3, Job::openChannel)).hasMessageContaining("the device has died");
        dying.verify();
    }
}
