package dev.gatun.bench.cost;

import dev.gatun.collectives.Batch;
import dev.gatun.collectives.Buffer;
import dev.gatun.collectives.Communicator;
import dev.gatun.collectives.Datatype;
import dev.gatun.collectives.Op;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/**
 * Prints how much a rank's resident memory grows, from a JVM that holds only the program's buffers to one that has
 * exchanged small and large messages with every peer and run collectives. The buffers are native, so that all their
 * bytes pass through Gatun's shared rings.
 *
 * <pre>gatun run -n 16 dev.gatun.bench.cost.ResidentMemory</pre>
 */
public final class ResidentMemory {
    private static final long[] SIZES = {8, 4 << 10, 1 << 20};
    private static final int ROUNDS = 20;

    private ResidentMemory() {}

    /** Runs one rank. */
    public static void main(String[] args) throws IOException {
        MemorySegment source = Arena.global().allocate(SIZES[SIZES.length - 1]);
        MemorySegment target = Arena.global().allocate(source.byteSize());
        double[] bare = residentMiB();
        try (Communicator world = Communicator.open()) {
            for (int round = 0; round < ROUNDS; round++) {
                for (long size : SIZES) {
                    communicate(world, source.asSlice(0, size), target.asSlice(0, size));
                }
            }
            world.barrier();
            double[] now = residentMiB();
            double[] worst = {bare[0], now[0] - bare[0], now[1] - bare[1], now[2] - bare[2], now[3] - bare[3]};
            world.allreduce(worst, Op.MAX);
            if (world.rank() == 0) {
                System.out.printf(
                        Locale.ROOT,
                        "%d ranks, the greatest of any: %.1f MiB before joining, and %.1f MiB more after"
                                + " (private %.1f, mapped files %.1f, shared with peers %.1f)%n",
                        world.size(),
                        worst[0],
                        worst[1],
                        worst[2],
                        worst[3],
                        worst[4]);
            }
        }
    }

    private static void communicate(Communicator world, MemorySegment source, MemorySegment target) {
        Batch batch = world.batch();
        for (int distance = 1; distance < world.size(); distance++) {
            batch.receive(target, Math.floorMod(world.rank() - distance, world.size()), 0)
                    .send(source, (world.rank() + distance) % world.size(), 0)
                    .await();
        }
        world.allreduce(Buffer.of(source, Datatype.FLOAT32), Buffer.of(target, Datatype.FLOAT32), Op.SUM);
        world.bcast(Buffer.of(target), 0);
    }

    /** {@return the total, then its private, file and shared parts} Lambdas here would enlarge the bare JVM. */
    private static double[] residentMiB() throws IOException {
        String status = Files.readString(Path.of("/proc/self/status"));
        String[] fields = {"VmRSS:", "RssAnon:", "RssFile:", "RssShmem:"};
        double[] mebibytes = new double[fields.length];
        for (int i = 0; i < fields.length; i++) {
            int start = status.indexOf(fields[i]) + fields[i].length();
            mebibytes[i] = Long.parseLong(
                            status.substring(start, status.indexOf("kB", start)).strip())
                    / 1024.0;
        }
        return mebibytes;
    }
}
