package dev.gatun.bench.validate;

import static dev.gatun.bench.validate.Cases.GUARD;

import dev.gatun.bench.data.ElementType;
import dev.gatun.bench.data.Pattern;
import dev.gatun.bench.data.Summands;
import dev.gatun.collectives.Buffer;
import dev.gatun.collectives.Communicator;
import dev.gatun.collectives.Op;
import java.lang.foreign.MemorySegment;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;

/** Checks every byte of the collectives' results, at sizes that bring out their different algorithms. */
final class CollectiveIntegrity {
    private static final ElementType TYPE = ElementType.MPI_INT;
    private static final Pattern GUARD_BYTES = Pattern.of(-1);

    private final Rig rig;
    private final Communicator world;
    private final int rank;
    private final int size;
    private long round;
    private boolean failed;

    CollectiveIntegrity(Rig rig, int pass) {
        this.rig = rig;
        world = rig.world;
        rank = world.rank();
        size = world.size();
        round = (long) pass << Integer.SIZE;
    }

    /** Runs the check; every rank must. */
    void check() {
        long largest = Math.max(1, rig.effort.largeBytes() / size / TYPE.bytes());
        int root = 0;
        for (long elements : new long[] {1, 15, 1025, 8193, largest}) {
            long block = Math.min(elements, largest) * TYPE.bytes();
            movements(block, root);
            reductions(block, root);
            root = (root + 1) % size;
        }
    }

    private void movements(long block, int root) {
        move("bcast", size * block, 1, 1, _ -> piece(root, 0), (in, out) -> {
            if (rank == root) {
                out.segment().copyFrom(in.segment());
            }
            world.bcast(out, root);
        });
        move(
                "gather",
                block,
                1,
                rank == root ? size : 0,
                from -> piece(from, 0),
                (in, out) -> world.gather(in, out, root));
        move("scatter", block, size, 1, _ -> piece(root, rank), (in, out) -> world.scatter(in, out, root));
        move("allgather", block, 1, size, from -> piece(from, 0), world::allgather);
        move("alltoall", block, size, size, from -> piece(from, rank), world::alltoall);
    }

    private void reductions(long block, int root) {
        long all = size * block;
        reduce("reduce", all, rank == root ? all : 0, 0, size, (in, out) -> world.reduce(in, out, Op.SUM, root));
        reduce("allreduce", all, all, 0, size, (in, out) -> world.allreduce(in, out, Op.SUM));
        reduce(
                "reduce_scatter_block",
                all,
                block,
                rank * block,
                size,
                (in, out) -> world.reduceScatterBlock(in, out, Op.SUM));
        reduce("scan", block, block, 0, rank + 1, (in, out) -> world.scan(in, out, Op.SUM));
    }

    private Pattern piece(int from, int index) {
        return Pattern.of(round, from, index);
    }

    private void move(
            String name,
            long block,
            int given,
            int received,
            IntFunction<Pattern> expected,
            BiConsumer<Buffer, Buffer> call) {
        round++;
        for (int index = 0; index < given; index++) {
            piece(rank, index).fill(rig.source.asSlice(index * block, block));
        }
        MemorySegment out = rig.destination.asSlice(GUARD, received * block);
        for (int index = 0; index < received; index++) {
            expected.apply(index).fillOpposite(out.asSlice(index * block, block));
        }
        run(name, given * block, out, call);
        for (int index = 0; index < received; index++) {
            long at = expected.apply(index).firstMismatch(out.asSlice(index * block, block));
            if (at >= 0) {
                fail(
                        name,
                        out,
                        (index * block + at)
                                + (received > 1
                                        ? ", from " + rig.ranks.get(index).label()
                                        : ""));
            }
        }
    }

    private void reduce(
            String name, long given, long received, long first, int terms, BiConsumer<Buffer, Buffer> call) {
        round++;
        Summands summands = new Summands(TYPE, terms, round);
        summands.fill(rig.source.asSlice(0, given), rank);
        MemorySegment out = rig.destination.asSlice(GUARD, received).fill((byte) -1);
        run(name, given, out, call);
        long element = summands.firstWrongSum(out, first / TYPE.bytes());
        if (element >= 0) {
            fail(name, out, "the element at " + element * TYPE.bytes());
        }
    }

    private void run(String name, long given, MemorySegment out, BiConsumer<Buffer, Buffer> call) {
        MemorySegment before = rig.destination.asSlice(0, GUARD);
        MemorySegment after = rig.destination.asSlice(GUARD + out.byteSize(), GUARD);
        GUARD_BYTES.fill(before);
        GUARD_BYTES.fill(after);
        call.accept(Buffer.of(rig.source.asSlice(0, given), TYPE.datatype()), Buffer.of(out, TYPE.datatype()));
        long under = GUARD_BYTES.firstMismatch(before);
        long over = GUARD_BYTES.firstMismatch(after);
        if (under >= 0 || over >= 0) {
            fail(name, out, (under >= 0 ? under - GUARD : out.byteSize() + over) + ", outside the destination");
        }
    }

    private void fail(String name, MemorySegment out, String place) {
        if (!failed) {
            failed = true;
            rig.fail(
                    "collectives",
                    rig.ranks.get(rank).label() + ": " + name + " of " + out.byteSize() + " bytes ("
                            + world.lastAlgorithm() + "): first bad byte at " + place,
                    Integrity.REMEDY);
        }
    }
}
