package dev.gatun.bench.osu;

import dev.gatun.bench.data.ElementType;
import dev.gatun.bench.data.Pattern;
import dev.gatun.bench.data.Summands;
import dev.gatun.collectives.Blocks;
import dev.gatun.collectives.Buffer;
import dev.gatun.collectives.Collective;
import dev.gatun.collectives.Communicator;
import dev.gatun.collectives.Op;
import java.lang.foreign.MemorySegment;
import java.util.Optional;
import java.util.stream.LongStream;

/** The collective tests: a step is one call, with rank 0 as the root and a sum as the reduction. */
class CollectiveCalls implements Workload {
    private static final int ROOT = 0;

    final Communicator world;
    final boolean inPlace;
    Buffer in;
    Buffer out;

    private final Benchmark benchmark;
    private final Collective collective;
    private final ElementType type;
    private final boolean isRoot;
    private final Touch touch;
    private final MemorySegment inMemory;
    private final MemorySegment outMemory;
    private MemorySegment source = MemorySegment.NULL;
    private MemorySegment result = MemorySegment.NULL;
    private Blocks blocks = Blocks.of(0L);
    private long count;

    CollectiveCalls(Rank rank) {
        Plan plan = rank.plan;
        world = rank.world;
        benchmark = plan.benchmark();
        collective = collectiveOf(benchmark);
        type = rank.type;
        isRoot = world.rank() == ROOT;
        inPlace = plan.collectives().inPlace();
        touch = new Touch(plan.touch());
        long most = rank.largestSize / type.bytes();
        inMemory = rank.localBuffer(inCount(most) * type.bytes());
        outMemory = inPlace ? inMemory : rank.remoteBuffer(outCount(most) * type.bytes());
        in = out = Buffer.of(source);
    }

    static Collective collectiveOf(Benchmark benchmark) {
        return benchmark == Benchmark.OSU_IALLREDUCE
                ? Collective.ALLREDUCE
                : Collective.valueOf(benchmark.name().substring("OSU_".length()));
    }

    /** {@return the elements that this rank gives when the message has {@code elements}} */
    private long inCount(long elements) {
        return switch (collective) {
            case BCAST -> isRoot ? elements : 0;
            case SCATTER -> isRoot ? elements * world.size() : 0;
            case ALLTOALL -> elements * world.size();
            case REDUCE_SCATTER_BLOCK -> elements - elements % world.size();
            default -> elements;
        };
    }

    /** {@return the elements that this rank gets} */
    private long outCount(long elements) {
        return switch (collective) {
            case BCAST -> isRoot ? 0 : elements;
            case REDUCE -> isRoot ? elements : 0;
            case GATHER -> isRoot ? elements * world.size() : 0;
            case ALLGATHER, ALLTOALL -> elements * world.size();
            case REDUCE_SCATTER, REDUCE_SCATTER_BLOCK -> share(inCount(elements), world.rank());
            default -> elements;
        };
    }

    /** The first ranks take the remainder. */
    private long share(long elements, long rank) {
        return elements / world.size() + (rank < elements % world.size() ? 1 : 0);
    }

    @Override
    public final void resize(long bytes) {
        count = bytes / type.bytes();
        source = inMemory.asSlice(0, inCount(count) * type.bytes());
        result = outMemory.asSlice(0, outCount(count) * type.bytes());
        in = Buffer.of(source, type.datatype());
        out = Buffer.of(result, type.datatype());
        blocks = Blocks.of(LongStream.range(0, world.size())
                .map(rank -> share(inCount(count), rank))
                .toArray());
    }

    @Override
    public final void step() {
        touch.produce(source);
        call();
        touch.consume(result);
    }

    void call() {
        if (inPlace) {
            reduceInPlace();
            return;
        }
        switch (collective) {
            case BCAST -> world.bcast(isRoot ? in : out, ROOT);
            case REDUCE -> world.reduce(in, isRoot ? out : null, Op.SUM, ROOT);
            case ALLREDUCE -> world.allreduce(in, out, Op.SUM);
            case REDUCE_SCATTER -> world.reduceScatter(in, out, blocks, Op.SUM);
            case REDUCE_SCATTER_BLOCK -> world.reduceScatterBlock(in, out, Op.SUM);
            case GATHER -> world.gather(in, isRoot ? out : null, ROOT);
            case SCATTER -> world.scatter(isRoot ? in : null, out, ROOT);
            case ALLGATHER -> world.allgather(in, out);
            case ALLTOALL -> world.alltoall(in, out);
            default -> world.barrier();
        }
    }

    private void reduceInPlace() {
        switch (collective) {
            case REDUCE -> world.reduce(in, Op.SUM, ROOT);
            case REDUCE_SCATTER -> world.reduceScatter(in, blocks, Op.SUM);
            case REDUCE_SCATTER_BLOCK -> world.reduceScatterBlock(in, Op.SUM);
            default -> world.allreduce(in, Op.SUM);
        }
    }

    @Override
    public final boolean isTimed() {
        return true;
    }

    @Override
    public final Optional<String> check(int round) {
        return benchmark.takes("-l") ? checkSums(round) : checkCopies(round);
    }

    private Optional<String> checkSums(int round) {
        Summands summands = new Summands(type, world.size(), round);
        result.fill((byte) -1);
        summands.fill(source, world.rank());
        call();
        boolean scattered = collective == Collective.REDUCE_SCATTER || collective == Collective.REDUCE_SCATTER_BLOCK;
        long wrong = summands.firstWrongSum(result, scattered ? blocks.displacement(world.rank()) : 0);
        return wrong < 0 ? Optional.empty() : Optional.of("element " + wrong + " of the sum is wrong");
    }

    /** Block b of a source is for rank b, or the only one; block b of a result is from rank b, or from the root. */
    private Optional<String> checkCopies(int round) {
        long bytes = count * type.bytes();
        int addressee = collective == Collective.SCATTER || collective == Collective.ALLTOALL ? world.rank() : 0;
        for (int block = 0; block * bytes < source.byteSize(); block++) {
            Pattern.of(round, world.rank(), block).fill(source.asSlice(block * bytes, bytes));
        }
        for (int sender = 0; sender * bytes < result.byteSize(); sender++) {
            Pattern.of(round, sender, addressee).fillOpposite(result.asSlice(sender * bytes, bytes));
        }
        call();
        Optional<String> wrong = Optional.empty();
        for (int sender = 0; sender * bytes < result.byteSize() && wrong.isEmpty(); sender++) {
            wrong = Workload.mismatch(
                    Pattern.of(round, sender, addressee), result.asSlice(sender * bytes, bytes), sender);
        }
        return wrong;
    }
}
