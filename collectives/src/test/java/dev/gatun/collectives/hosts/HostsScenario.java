package dev.gatun.collectives.hosts;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.collectives.Buffer;
import dev.gatun.collectives.Communicator;
import dev.gatun.collectives.Datatype;
import dev.gatun.collectives.Op;
import dev.gatun.launch.LocalLauncher;
import dev.gatun.testkit.Child;
import dev.gatun.transport.PeerFailedException;
import dev.gatun.transport.Settings;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** What the ranks of {@link ThreeHostsTest} do. The first argument names it. */
final class HostsScenario {
    /** On hosts 1 and 2, so that the rendezvous on host 0 sees nothing of a cut between them. */
    static final int SENDER = 2;

    static final int RECEIVER = 4;
    static final int LINK_TIMEOUT_SECONDS = 2;

    private static final int STREAM_BYTES = 4 << 20;

    /** Appends the digits of the right operand to those of the left. */
    private static final Op APPEND = Op.nonCommutative("append", (left, right, result, count) -> {
        for (long i = 0; i < count; i++) {
            result.setAtIndex(
                    JAVA_LONG, i, Long.parseLong(left.getAtIndex(JAVA_LONG, i) + "" + right.getAtIndex(JAVA_LONG, i)));
        }
    });

    private HostsScenario() {}

    public static void main(String[] args) {
        String scenario = args[0];
        if (scenario.equals("launch-locally")) {
            System.exit(LocalLauncher.of(HostsScenario.class.getName(), List.of("list-ports"))
                    .environment("GATUN_TRANSPORT", "tcp")
                    .run(2));
        }
        // Only the ranks that are named are impatient, so the test knows who noticed.
        boolean impatient = Arrays.asList(args).contains(System.getenv("GATUN_RANK"));
        Settings settings =
                Settings.fromEnvironment().with("link-timeout", impatient ? LINK_TIMEOUT_SECONDS + "s" : "1h");
        String outcome = "finished";
        try (Communicator world = Communicator.open(settings)) {
            switch (scenario) {
                case "collectives" -> checkCollectives(world);
                case "kill" -> killOneRank(world);
                case "cut" -> cutWhileStreaming(world);
                case "pause" -> pauseWhileStreaming(world);
                case "list-ports" -> listPorts(world);
                default -> throw new IllegalArgumentException(scenario);
            }
        } catch (PeerFailedException e) {
            outcome = "failed at " + System.currentTimeMillis() + " " + e.getMessage();
        }
        System.out.println("rank " + System.getenv("GATUN_RANK") + " " + outcome);
    }

    private static void checkCollectives(Communicator world) {
        int rank = world.rank();
        int size = world.size();
        List<String> transports =
                IntStream.range(0, size).mapToObj(world.job()::transportTo).toList();
        System.out.println("transports of " + rank + " " + transports);
        for (int count : new int[] {1, 1000, 100_001}) {
            MemorySegment sums =
                    world.allocate((long) count * Long.BYTES).copyFrom(MemorySegment.ofArray(part(rank, count)));
            world.allreduce(Buffer.of(sums, Datatype.INT64), Op.SUM);
            check(
                    "allreduce",
                    sums.toArray(JAVA_LONG),
                    LongStream.range(0, count).map(i -> size * i + 15_000_000));

            long[] digits = LongStream.generate(() -> rank + 1).limit(count).toArray();
            world.allreduce(digits, APPEND);
            check(
                    "allreduce in rank order",
                    digits,
                    LongStream.generate(() -> 123_456).limit(count));

            long[] news = part(rank, count);
            world.bcast(news, 3);
            check("bcast", news, Arrays.stream(part(3, count)));

            long[] all = new long[size * count];
            world.allgather(Buffer.of(part(rank, count)), Buffer.of(all));
            check("allgather", all, LongStream.range(0, all.length).map(i -> value(i / count, i % count)));

            world.alltoall(Buffer.of(part(rank, all.length)), Buffer.of(all));
            long first = (long) rank * count;
            check("alltoall", all, LongStream.range(0, all.length).map(i -> value(i / count, first + i % count)));
        }
    }

    private static long value(long rank, long index) {
        return rank * 1_000_000 + index;
    }

    private static long[] part(int rank, int count) {
        return LongStream.range(0, count).map(i -> value(rank, i)).toArray();
    }

    private static void check(String what, long[] actual, LongStream expected) {
        assertThat(Arrays.mismatch(actual, expected.toArray()))
                .as("first wrong element of %s", what)
                .isEqualTo(-1);
    }

    private static void killOneRank(Communicator world) {
        long[] numbers = new long[10_000];
        for (int round = 0; ; round++) {
            world.allreduce(numbers, Op.SUM);
            if (round == 10 && world.rank() == RECEIVER) {
                System.out.println("struck at " + System.currentTimeMillis());
                run("sh", "-c", "kill -s KILL " + ProcessHandle.current().pid());
            }
        }
    }

    private static void cutWhileStreaming(Communicator world) {
        MemorySegment bytes = world.allocate(STREAM_BYTES);
        // Outside the transports, so that only one connection crosses the cut.
        world.job().barrier();
        if (world.rank() == SENDER) {
            world.send(bytes, RECEIVER, 0);
            world.receive(bytes, RECEIVER, 0);
            System.out.println("struck at " + System.currentTimeMillis());
            run(Child.projectFile("lab/hosts"), "--cut", "1", "2");
            // This stays unacknowledged, so the kernel sends no keep-alive probes on its socket.
            world.send(bytes, RECEIVER, 0);
        } else if (world.rank() == RECEIVER) {
            world.receive(bytes, SENDER, 0);
            world.send(bytes.asSlice(0, 0), SENDER, 0);
        }
        world.receive(bytes, SENDER == world.rank() ? RECEIVER : SENDER, 1);
    }

    private static void pauseWhileStreaming(Communicator world) {
        MemorySegment bytes = world.allocate(64 << 10);
        world.barrier();
        if (world.rank() == RECEIVER) {
            long pid = ProcessHandle.current().pid();
            world.send(bytes, SENDER, 0);
            run("sh", "-c", "kill -s STOP " + pid + "; sleep " + 2 * LINK_TIMEOUT_SECONDS + "; kill -s CONT " + pid);
        } else if (world.rank() == SENDER) {
            world.receive(bytes, RECEIVER, 0);
        }
        // More than the sockets hold, so that the sender faces a closed window.
        for (long number = 0; number < 200; number++) {
            if (world.rank() == SENDER) {
                bytes.set(JAVA_LONG, 0, number);
                world.send(bytes, RECEIVER, 1);
            } else if (world.rank() == RECEIVER) {
                world.receive(bytes, SENDER, 1);
                assertThat(bytes.get(JAVA_LONG, 0)).isEqualTo(number);
            }
        }
        world.barrier();
    }

    private static void listPorts(Communicator world) {
        world.barrier();
        if (world.rank() == 0) {
            run("ss", "--no-header", "--listening", "--tcp", "--udp", "--numeric")
                    .lines()
                    .forEach(line -> System.out.println("port " + line.split(" +", -1)[4]));
        }
        world.barrier();
    }

    private static String run(String... command) {
        try (Child child = Child.start(List.of(command))) {
            return child.succeeds();
        }
    }
}
