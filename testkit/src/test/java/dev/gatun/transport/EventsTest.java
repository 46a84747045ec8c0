package dev.gatun.transport;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.testkit.Child;
import dev.gatun.testkit.HostileFabric;
import dev.gatun.testkit.HostileRules;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EventsTest {
    private static final int BYTES = 100_000;

    /** Rank 0 makes two gets that Gemini must bounce. */
    static final class BouncedGets {
        private BouncedGets() {}

        public static void main(String[] args) {
            Job.runThreads(2, Settings.fromEnvironment(), List.of(new HostileFabric(HostileRules.GEMINI)), job -> {
                Channel channel = job.openChannel();
                byte[] key = channel.register(job.allocate(BYTES + 4)).key().toBytes();
                RemoteKey rankOne = RemoteKey.fromBytes(job.allgather(key).getLast());
                for (int i = 0; i < 2 && job.rank() == 0; i++) {
                    channel.get(job.allocate(BYTES), rankOne, 1);
                }
                channel.flush();
                job.barrier();
            });
        }
    }

    @Test
    void aRecordingHasConnectionsRegistrationsAndEveryFallback(@TempDir Path folder) throws Exception {
        Path file = folder.resolve("job.jfr");
        try (Recording recording = new Recording()) {
            recording.start();
            BouncedGets.main(new String[0]);
            recording.dump(file);
        }
        List<RecordedEvent> events = RecordingFile.readAllEvents(file);
        assertThat(named(events, "Connection"))
                .extracting(
                        event -> event.getInt("rank") + ">" + event.getInt("peer") + " " + event.getString("reason"))
                .contains("0>1 the best transport", "1>0 the best transport");
        assertThat(named(events, "Registration"))
                .anyMatch(event -> event.getInt("rank") == 1
                        && event.getLong("bytes") == BYTES + 4
                        && event.getBoolean("accepted"));
        assertThat(named(events, "Fallback")).hasSize(2).allSatisfy(event -> {
            assertThat(event.getLong("bytes")).isEqualTo(BYTES);
            assertThat(event.getString("reason")).contains("bounced whole");
        });
    }

    private static List<RecordedEvent> named(List<RecordedEvent> events, String name) {
        return events.stream()
                .filter(event -> event.getEventType().getName().equals("dev.gatun." + name))
                .toList();
    }

    private static Child start(String... jvmOptions) {
        List<String> command = new ArrayList<>(Child.java(BouncedGets.class));
        command.addAll(1, List.of(jvmOptions));
        return Child.start(command);
    }

    @Test
    void withoutARecordingNoEventClassIsLoaded() {
        try (Child child = start("-Xlog:class+load")) {
            assertThat(child.succeeds())
                    .contains("dev.gatun.transport.Events ")
                    .doesNotContain("RecordedEvents", "jdk.jfr.Event ", "jdk.jfr.internal");
            assertThat(child.err()).containsOnlyOnce("bounced whole").doesNotContain("reaches");
        }
    }

    @Test
    void theVerboseLogWorksWithoutTheRecordersModule() {
        try (Child child = start("--limit-modules", "java.base,java.logging,jdk.net", "-Dgatun.verbose=true")) {
            child.succeeds();
            assertThat(child.err()).contains("rank 0 reaches rank 1 over ", "rank 1 registered 100004 bytes");
        }
    }
}
