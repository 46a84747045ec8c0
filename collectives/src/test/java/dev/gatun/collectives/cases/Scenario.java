package dev.gatun.collectives.cases;

import dev.gatun.collectives.Blocks;
import dev.gatun.collectives.Collective;
import dev.gatun.collectives.Tree;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** One collective on all its ranks: each one's packed input, and the packed output that a serial reference gives. */
public final class Scenario {
    /** What an output holds where nothing is to be written. */
    public static final byte BLANK = 0x5a;

    /**
     * What to run.
     *
     * @param count the elements of the vector or of a block, or the most that an uneven block has
     * @param tree for bcast_reduce, and for a bcast by that algorithm
     */
    public record Spec(
            Collective collective,
            String algorithm,
            Content content,
            int ranks,
            int root,
            int count,
            boolean inPlace,
            Tree tree,
            long seed) {}

    public final Spec spec;

    // By rank; null where the rank has none.
    public final byte[][] inputs;
    public final byte[][] outputs;
    public final Blocks[] inBlocks;
    public final Blocks[] outBlocks;

    /** What a bcast_reduce sends down. */
    public final byte[] request;

    private final SplittableRandom random;
    private final Content content;
    private final int ranks;

    public Scenario(Spec spec) {
        this.spec = spec;
        random = new SplittableRandom(spec.seed);
        content = spec.content;
        ranks = spec.ranks;
        inputs = new byte[ranks][];
        outputs = new byte[ranks][];
        inBlocks = new Blocks[ranks];
        outBlocks = new Blocks[ranks];
        request = content.random(random, 3);
        switch (spec.collective) {
            case BARRIER -> {}
            case BCAST -> {
                Arrays.fill(outputs, content.random(random, spec.count));
                inputs[spec.root] = outputs[spec.root];
                outputs[spec.root] = null;
            }
            case REDUCE, BCAST_REDUCE -> outputs[spec.root] = content.fold(fillInputs(spec.count));
            case ALLREDUCE -> Arrays.fill(outputs, content.fold(fillInputs(spec.count)));
            case SCAN, EXSCAN -> scan(spec.collective == Collective.SCAN ? 1 : 0);
            case REDUCE_SCATTER_BLOCK -> reduceScatter(even());
            case REDUCE_SCATTER -> reduceScatter(Blocks.of(unevenCounts()));
            case GATHER, ALLGATHER -> gather(even());
            case GATHERV, ALLGATHERV -> gather(shuffled(unevenCounts()));
            case SCATTER -> scatter(even());
            case SCATTERV -> scatter(shuffled(unevenCounts()));
            case ALLTOALL, ALLTOALLV -> alltoall();
        }
    }

    private List<byte[]> fillInputs(long elements) {
        Arrays.setAll(inputs, _ -> content.random(random, elements));
        return List.of(inputs);
    }

    private void scan(int own) {
        List<byte[]> all = fillInputs(spec.count);
        Arrays.setAll(outputs, rank -> rank + own > 0 ? content.fold(all.subList(0, rank + own)) : blank(spec.count));
        if (own == 0 && spec.inPlace) {
            outputs[0] = inputs[0];
        }
    }

    private void reduceScatter(Blocks blocks) {
        byte[] whole = content.fold(fillInputs(blocks.total()));
        Arrays.fill(inBlocks, blocks);
        Arrays.setAll(outputs, rank -> block(whole, blocks, rank));
    }

    private void gather(Blocks blocks) {
        byte[] whole = blank(blocks.end());
        for (int rank = 0; rank < ranks; rank++) {
            inputs[rank] = content.random(random, blocks.count(rank));
            place(inputs[rank], whole, blocks, rank);
        }
        boolean toAll = spec.collective == Collective.ALLGATHER || spec.collective == Collective.ALLGATHERV;
        Arrays.setAll(outputs, rank -> toAll || rank == spec.root ? whole : null);
        Arrays.setAll(outBlocks, rank -> toAll || rank == spec.root ? blocks : null);
    }

    private void scatter(Blocks blocks) {
        inputs[spec.root] = content.random(random, blocks.end());
        inBlocks[spec.root] = blocks;
        Arrays.setAll(outputs, rank -> block(inputs[spec.root], blocks, rank));
    }

    private void alltoall() {
        boolean uneven = spec.collective == Collective.ALLTOALLV;
        long[][] counts = new long[ranks][];
        for (int from = 0; uneven && from < ranks; from++) {
            counts[from] = unevenCounts();
            for (int to = 0; spec.inPlace && to < from; to++) {
                counts[from][to] = counts[to][from];
            }
        }
        Blocks even = even();
        for (int rank = 0; rank < ranks; rank++) {
            int to = rank;
            inBlocks[rank] = uneven ? shuffled(counts[rank]) : even;
            outBlocks[rank] = uneven && !spec.inPlace
                    ? shuffled(Arrays.stream(counts).mapToLong(row -> row[to]).toArray())
                    : inBlocks[rank];
            inputs[rank] = content.random(random, inBlocks[rank].end());
            outputs[rank] = spec.inPlace ? inputs[rank].clone() : blank(outBlocks[rank].end());
        }
        for (int to = 0; to < ranks; to++) {
            for (int from = 0; from < ranks; from++) {
                place(block(inputs[from], inBlocks[from], to), outputs[to], outBlocks[to], from);
            }
        }
    }

    private Blocks even() {
        return Blocks.of(IntStream.range(0, ranks).map(_ -> spec.count).toArray());
    }

    private long[] unevenCounts() {
        return random.longs(ranks, -spec.count / 3, spec.count + 1L)
                .map(count -> Math.max(0, count))
                .toArray();
    }

    /** Lays blocks out in any order, with holes. */
    private Blocks shuffled(long[] counts) {
        List<Integer> order = new ArrayList<>(IntStream.range(0, ranks).boxed().toList());
        Collections.shuffle(order, new Random(random.nextLong()));
        long[] displacements = new long[ranks];
        long next = 0;
        for (int rank : order) {
            displacements[rank] = next + random.nextInt(2);
            next = displacements[rank] + counts[rank];
        }
        return Blocks.of(counts, displacements);
    }

    public byte[] blank(long elements) {
        byte[] bytes = new byte[(int) elements * content.elementBytes()];
        Arrays.fill(bytes, BLANK);
        return bytes;
    }

    private byte[] block(byte[] whole, Blocks blocks, int rank) {
        int start = start(blocks, rank);
        return Arrays.copyOfRange(whole, start, start + (int) blocks.count(rank) * content.elementBytes());
    }

    public void place(byte[] block, byte[] whole, Blocks blocks, int rank) {
        System.arraycopy(block, 0, whole, start(blocks, rank), block.length);
    }

    private int start(Blocks blocks, int rank) {
        return blocks.count(rank) == 0 ? 0 : (int) blocks.displacement(rank) * content.elementBytes();
    }
}
