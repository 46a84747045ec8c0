package dev.gatun.collectives;

import dev.gatun.launch.LocalLauncher;
import dev.gatun.testkit.Child;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Programs whose ranks are processes. Started by a test, this class launches itself. */
enum Program {
    /** Passes every kind of buffer round the ring. */
    RING {
        @Override
        void run(Communicator world) {
            for (Payload kind : Payload.values()) {
                for (int size : new int[] {24, 1 << 20}) {
                    passOn(world, kind.allocate(world, size), kind.allocate(world, size));
                }
            }
        }
    },
    BARRIERS {
        @Override
        void run(Communicator world) {
            for (int i = 0; i < 10_000; i++) {
                world.barrier();
            }
        }
    },
    /** Lets a wrong order of stores show, as a message with some of the one before it. */
    PING_PONG {
        @Override
        void run(Communicator world) {
            MemorySegment buffer = world.allocate(600);
            for (int i = 0; i < 200_000; i++) {
                MemorySegment message = buffer.asSlice(0, i % 600);
                if (i % 2 == world.rank()) {
                    world.send(Payload.fill(message, i), 1 - world.rank(), 0);
                } else {
                    world.receive(message, 1 - world.rank(), 0);
                    Payload.check(message, i);
                }
            }
        }
    },
    FOR_EVER {
        @Override
        void run(Communicator world) {
            Buffer values = Buffer.of(world.allocate(1 << 20), Datatype.FLOAT32);
            world.barrier();
            System.out.println(
                    "rank " + world.rank() + " is " + ProcessHandle.current().pid());
            while (world.size() > 0) {
                world.allreduce(values, Op.SUM);
            }
        }
    },
    THROWS {
        @Override
        void run(Communicator world) {
            if (world.rank() == 1) {
                throw new ArithmeticException("the user's own bug");
            }
            world.barrier();
        }
    },
    /** Compiled code finds a null by taking a SIGSEGV, which a foreign handler would turn into a crash. */
    NULLS {
        @Override
        void run(Communicator world) {
            RING.run(world);
            int[][] rows = new int[100_000][1];
            rows[rows.length - 1] = null;
            int caught = 0;
            for (int round = 0; round < 50; round++) {
                try {
                    for (int[] row : rows) {
                        row[0]++;
                    }
                } catch (NullPointerException expected) {
                    caught++;
                }
            }
            System.out.println("caught " + caught);
        }
    },
    HUGE {
        @Override
        void run(Communicator world) {
            for (Payload kind : List.of(Payload.LIBRARY, Payload.NATIVE)) {
                MemorySegment buffer = kind.allocate(world, 3L << 30);
                for (long size : new long[] {(2L << 30) + 1, 3L << 30}) {
                    if (world.rank() == 0) {
                        world.send(Payload.fill(buffer.asSlice(0, size), size), 1, 0);
                    } else {
                        Payload.check(
                                buffer.asSlice(0, world.receive(buffer, 0, 0).bytes()), size);
                    }
                }
                if (kind == Payload.LIBRARY) {
                    world.free(buffer);
                }
            }
        }
    };

    abstract void run(Communicator world);

    private static void passOn(Communicator world, MemorySegment out, MemorySegment in) {
        int left = (world.rank() + world.size() - 1) % world.size();
        world.sendReceive(Payload.fill(out, world.rank()), (world.rank() + 1) % world.size(), 0, in, left, 0);
        Payload.check(in, left);
    }

    /** Starts the job, under a command such as {@code unshare} if one is given. */
    Child start(int ranks, String... wrapper) {
        List<String> command = new ArrayList<>(List.of(wrapper));
        command.addAll(Child.java(Program.class, name(), String.valueOf(ranks)));
        return Child.start(Map.of(), command);
    }

    public static void main(String[] arguments) throws IOException {
        if (!LocalLauncher.isRank()) {
            System.exit(LocalLauncher.of(Program.class.getName(), List.of(arguments))
                    .jvmOptions(List.of("-XX:MaxDirectMemorySize=4g"))
                    .run(Integer.parseInt(arguments[1])));
        }
        String handlers = signalHandlers();
        try (Communicator world = Communicator.open()) {
            valueOf(arguments[0]).run(world);
            if (!signalHandlers().equals(handlers)) {
                throw new AssertionError("the caught signals changed from " + handlers + " to " + signalHandlers());
            }
            System.out.println("done over " + world.job().transportTo(0));
        }
    }

    private static String signalHandlers() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("SigCgt"))
                .findFirst()
                .orElseThrow();
    }
}
