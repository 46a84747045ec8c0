package dev.gatun.collectives.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.collectives.Buffer;
import dev.gatun.collectives.Communicator;
import dev.gatun.collectives.Datatype;
import dev.gatun.collectives.Op;
import dev.gatun.launch.LocalLauncher;
import dev.gatun.testkit.Child;
import dev.gatun.transport.PeerFailedException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What the ranks of the soak's jobs do. Started by a test, this class launches itself. */
enum SoakRank {
    /** Takes a seed, milliseconds and a number of threads. */
    TRAFFIC(measurableHeap(192)) {
        @Override
        void run(List<String> arguments) throws IOException, InterruptedException {
            long seed = Long.parseLong(arguments.get(0));
            Duration half = Duration.ofMillis(Long.parseLong(arguments.get(1)) / 2);
            try (Communicator world = Communicator.open()) {
                List<Traffic> threads = IntStream.range(0, Integer.parseInt(arguments.get(2)))
                        .mapToObj(thread -> new Traffic(world, seed + thread))
                        .toList();
                runCollectingGarbage(threads, half);
                Footprint before = Footprint.take();
                runCollectingGarbage(threads, half);
                Footprint after = Footprint.take();
                // Pools of early messages and of scratch may still be filling.
                after.assertFlatSince(before, 8L * threads.size(), 16L * threads.size());
                say("done " + threads.stream().mapToLong(Traffic::rounds).sum() + " rounds; " + before + ", then "
                        + after);
            }
        }
    },

    /** Takes a seed, and a file that it waits for before it exits, so that a signal always finds it. */
    VICTIM("-XX:TieredStopAtLevel=1") {
        @Override
        void run(List<String> arguments) throws InterruptedException {
            say("starts as " + ProcessHandle.current().pid());
            try (Communicator world = Communicator.open()) {
                say("joined");
                new Traffic(world, Long.parseLong(arguments.get(0))).run(Duration.ofMillis(500));
                say("closes");
            } catch (PeerFailedException e) {
                say("failed: " + e.getMessage());
                System.exit(1);
            }
            while (!Files.exists(Path.of(arguments.get(1)))) {
                Thread.sleep(5);
            }
            say("done");
        }
    },

    COMMUNICATORS(measurableHeap(48) + " -XX:TieredStopAtLevel=1") {
        @Override
        void run(List<String> arguments) throws IOException {
            try (Communicator world = Communicator.open()) {
                MemorySegment memory = world.allocate(20_000);
                openAndClose(world, memory, 20);
                Footprint before = Footprint.take();
                openAndClose(world, memory, 1000);
                Footprint after = Footprint.take();
                after.assertFlatSince(before, 2, 1);
                assertThat(after.descriptors()).as("descriptors").isLessThanOrEqualTo(before.descriptors());
                assertThat(after.threads()).as("threads").isLessThanOrEqualTo(before.threads());
                say("done; " + before + ", then " + after);
            }
        }
    };

    private final String jvmOptions;

    SoakRank(String jvmOptions) {
        this.jvmOptions = jvmOptions;
    }

    /** A heap that is resident from the start, collected often, and left with no garbage by a full collection. */
    private static String measurableHeap(int mebibytes) {
        return "-Xms" + mebibytes + "m -Xmx" + mebibytes + "m -Xmn16m -XX:+AlwaysPreTouch"
                + " -XX:+UseSerialGC -XX:MarkSweepDeadRatio=0";
    }

    abstract void run(List<String> arguments) throws IOException, InterruptedException;

    Child start(String transport, int ranks, Object... arguments) {
        String[] words = Stream.concat(Stream.of(name(), ranks), Stream.of(arguments))
                .map(String::valueOf)
                .toArray(String[]::new);
        return Child.start(
                Map.of("GATUN_TRANSPORT", transport, "GATUN_JAVA_OPTS", jvmOptions), Child.java(SoakRank.class, words));
    }

    private static void say(String news) {
        System.out.println("rank " + System.getenv("GATUN_RANK") + " " + news);
    }

    private static void runCollectingGarbage(List<Traffic> traffic, Duration time) throws InterruptedException {
        List<Thread> threads = traffic.stream()
                .map(one -> Thread.ofPlatform()
                        .uncaughtExceptionHandler((_, thrown) -> {
                            thrown.printStackTrace();
                            System.exit(1);
                        })
                        .start(() -> one.run(time)))
                .toList();
        for (Thread thread : threads) {
            while (!thread.join(Duration.ofMillis(400))) {
                System.gc();
            }
        }
    }

    private static void openAndClose(Communicator world, MemorySegment memory, int count) {
        Buffer values = Buffer.of(memory, Datatype.INT32);
        for (int i = 0; i < count; i++) {
            try (Communicator part = i % 2 == 0 ? world.duplicate() : world.split(0, -world.rank())) {
                if (i % 100 == 0) {
                    part.setAllreduceThreads(2);
                }
                part.scan(values, Op.MAX);
                assertThat(part.allreduce(i, Op.SUM)).isEqualTo(i * world.size());
            }
        }
    }

    public static void main(String[] words) throws IOException, InterruptedException {
        List<String> arguments = List.of(words);
        if (!LocalLauncher.isRank()) {
            System.exit(LocalLauncher.of(SoakRank.class.getName(), arguments).run(Integer.parseInt(words[1])));
        }
        valueOf(words[0]).run(arguments.subList(2, words.length));
    }
}
