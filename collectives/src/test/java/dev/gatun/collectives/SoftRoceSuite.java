package dev.gatun.collectives;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectMethod;

import dev.gatun.testkit.Child;
import dev.gatun.testkit.TransportContract;
import dev.gatun.transport.Job;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.TransportProvider;
import java.io.PrintWriter;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.management.ManagementFactory;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.engine.JupiterTestEngine;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherConfig;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/** What runs in the guest of {@code lab/rxe-vm}, in one JVM because starting one is slow there. */
final class SoftRoceSuite {
    private SoftRoceSuite() {}

    static class Contract extends TransportContract {
        @Override
        protected List<TransportProvider> providers() {
            return Job.installedTransports();
        }

        @Override
        protected Settings settings() {
            return Settings.fromEnvironment();
        }

        @Override
        protected double workScale() {
            return 0.05;
        }
    }

    @EnabledIfEnvironmentVariable(named = "GATUN_LAB_GUEST", matches = "1")
    static class Device {
        @ParameterizedTest
        @ValueSource(ints = {2, 4})
        void collectivesGiveTheRightAnswers(int ranks) {
            Communicator.runThreads(ranks, world -> {
                assertThat(world.job().transportTo(0)).isEqualTo("verbs");
                for (int count : new int[] {1, 30_000}) {
                    MemorySegment mine = world.allocate((long) count * ranks).fill((byte) (world.rank() + 1));
                    MemorySegment all = world.allocate((long) count * ranks);
                    world.alltoall(Buffer.of(mine), Buffer.of(all));
                    for (int rank = 0; rank < ranks; rank++) {
                        assertFilled(all.asSlice((long) rank * count, count), rank + 1);
                    }
                    world.allreduce(Buffer.of(mine, Datatype.INT8), Buffer.of(all, Datatype.INT8), Op.SUM);
                    assertFilled(all, ranks * (ranks + 1) / 2);
                    world.bcast(Buffer.of(mine), ranks - 1);
                    assertFilled(mine, ranks);
                }
            });
        }

        private static void assertFilled(MemorySegment memory, int value) {
            MemorySegment expected = MemorySegment.ofArray(memory.toArray(ValueLayout.JAVA_BYTE));
            assertThat(memory.mismatch(expected.fill((byte) value))).isEqualTo(-1);
        }

        @Test
        void aRankKilledInMidTransferIsNamedByTheOther() {
            try (Child job = Program.FOR_EVER.start(2)) {
                job.signal(ProcessTest.pid(job, 1), "KILL");
                assertThat(job.awaitExit()).isNotZero();
                assertThat(job.err()).contains("PeerFailedException: rank 1 ");
            }
        }

        @Test
        void aLowLockedMemoryLimitIsReportedWithTheNeedAndTheFix() {
            String self = "--pid=" + ProcessHandle.current().pid();
            run("prlimit", self, "--memlock=65536:");
            try {
                assertThatThrownBy(() -> Communicator.runThreads(1, Program.RING::run))
                        .hasMessageContainingAll("ibv_reg_mr", "limit is 64 KiB, and it needs", "ulimit -l unlimited");
            } finally {
                run("prlimit", self, "--memlock=unlimited:");
            }
        }

        @AfterAll
        static void theKernelHoldsNothingOfOurs() {
            assertThat(run("rdma", "resource", "show", "pd")).isNotBlank().doesNotContain(" pid ");
        }
    }

    /** Runs last, because it leaves the device unusable. */
    @EnabledIfEnvironmentVariable(named = "GATUN_LAB_GUEST", matches = "1")
    static class PortDown {
        @Test
        void endsAWait() {
            assertThatThrownBy(() -> Communicator.runThreads(2, world -> {
                        world.barrier();
                        if (world.rank() == 0) {
                            run("ip", "link", "set", "roce0", "down");
                        }
                        world.receive(world.allocate(8), 1 - world.rank(), 0);
                    }))
                    .hasMessageContaining("rxe0:1 went down");
        }
    }

    private static String run(String... command) {
        try (Child child = Child.start(List.of(command))) {
            return child.succeeds();
        }
    }

    /** Shows how far a run got, should the guest be stopped. */
    private static final class Progress implements TestExecutionListener {
        @Override
        public void executionFinished(TestIdentifier test, TestExecutionResult result) {
            if (test.isTest()) {
                long millis = ManagementFactory.getRuntimeMXBean().getUptime();
                System.out.println(millis + " ms " + result.getStatus() + " " + test.getLegacyReportingName());
            }
        }
    }

    private static boolean passes(DiscoverySelector part) {
        SummaryGeneratingListener listener = new SummaryGeneratingListener();
        LauncherFactory.create(LauncherConfig.builder()
                        .enableTestEngineAutoRegistration(false)
                        .addTestEngines(new JupiterTestEngine())
                        .build())
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(part)
                                .configurationParameter("junit.jupiter.execution.timeout.default", "120s")
                                .build(),
                        listener,
                        new Progress());
        var summary = listener.getSummary();
        System.out.printf(
                "%s: %d of %d passed in %d s%n",
                part.toIdentifier().orElseThrow().getValue(),
                summary.getTestsSucceededCount(),
                summary.getTestsFoundCount(),
                (summary.getTimeFinished() - summary.getTimeStarted()) / 1000);
        summary.printFailuresTo(new PrintWriter(System.out, true, Charset.defaultCharset()), 20);
        return summary.getTotalFailureCount() == 0 && summary.getTestsSucceededCount() > 0;
    }

    /** Runs the parts whose names contain one of the arguments. */
    public static void main(String[] arguments) {
        boolean passed = true;
        for (DiscoverySelector part : List.of(
                selectClass(Contract.class),
                selectClass(MessagingTest.class),
                selectMethod(CollectivesOverTransportTest.class, "onTheChosenTransport"),
                selectClass(Device.class),
                selectClass(PortDown.class))) {
            if (Arrays.stream(arguments).anyMatch(part.toString()::contains)) {
                passed &= passes(part);
            }
        }
        System.exit(passed ? 0 : 1);
    }
}
