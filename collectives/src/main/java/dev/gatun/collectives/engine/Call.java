package dev.gatun.collectives.engine;

import dev.gatun.collectives.Blocks;
import dev.gatun.collectives.Buffer;
import dev.gatun.collectives.Collective;
import dev.gatun.collectives.Op;
import dev.gatun.collectives.Tree;
import dev.gatun.collectives.reduce.Kernel;
import dev.gatun.transport.Span;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One rank's checked arguments to one collective. Mutable and reused; all offsets are bytes of the packed form.
 *
 * <p>{@link #in} is only read, and {@link #out} is written; one that a rank does not use is {@link #NONE}. So a
 * broadcast has only {@code in} on its root and only {@code out} elsewhere. {@link #inPlace} means that both are one
 * buffer: the block that a rank would gather from or scatter to itself is where it belongs already, and a
 * reduce-scatter leaves its result at the start.
 */
public final class Call {
    public static final Buffer NONE = Buffer.of(MemorySegment.NULL);

    public Collective collective = Collective.BARRIER;
    public Algorithm algorithm = Algorithm.DISSEMINATION;
    public Buffer in = NONE;
    public Buffer out = NONE;
    public boolean inPlace;

    /** 0 for a collective that has none. */
    public int root;

    /**
     * The size that all ranks share: one rank's block where blocks are equal, the sum of the blocks in reduce_scatter
     * and allgatherv, 0 in the other v forms, and otherwise the whole vector.
     */
    public long bytes;

    public @Nullable Op op;
    public @Nullable Kernel kernel;

    /** Null where blocks are equal. Read them through {@link #inStart} and its kin. */
    public @Nullable Blocks inBlocks;

    public @Nullable Blocks outBlocks;
    public @Nullable Tree tree;

    /** What a bcast_reduce sends down its tree, and what it runs once that has arrived. */
    public Buffer request = NONE;

    public @Nullable Runnable onRequest;

    /** Whether the caller will do nothing but wait for it, so that its start may wait a moment too. */
    public boolean blocking;

    /** Counts the communicator's collectives, from 1. */
    public long sequence;

    /** The two words of the {@link Signature}. */
    public long word1;

    public long word2;

    private final Span span = new Span();

    /** {@return the kernel of a reduction} */
    public Kernel kernel() {
        return Objects.requireNonNull(kernel);
    }

    public boolean isCommutative() {
        return kernel == null || kernel.isCommutative();
    }

    /** {@return where in {@link #in} the block for {@code rank} starts} */
    public long inStart(int rank) {
        return start(in, inBlocks, rank);
    }

    public long inLength(int rank) {
        return length(in, inBlocks, rank);
    }

    /** {@return where in {@link #out} the block from {@code rank} starts} */
    public long outStart(int rank) {
        return start(out, outBlocks, rank);
    }

    public long outLength(int rank) {
        return length(out, outBlocks, rank);
    }

    private long start(Buffer buffer, @Nullable Blocks blocks, int rank) {
        if (blocks == null) {
            return rank * bytes;
        }
        // An empty block may have any displacement.
        return blocks.count(rank) == 0
                ? 0
                : blocks.displacement(rank) * buffer.type().size();
    }

    private long length(Buffer buffer, @Nullable Blocks blocks, int rank) {
        return blocks == null ? bytes : blocks.count(rank) * buffer.type().size();
    }

    /** Makes this a copy of a call that outlives its start, and retains the buffers until {@link #release}. */
    public void hold(Call other) {
        collective = other.collective;
        algorithm = other.algorithm;
        in = other.in;
        out = other.out;
        inPlace = other.inPlace;
        root = other.root;
        bytes = other.bytes;
        op = other.op;
        kernel = other.kernel;
        inBlocks = other.inBlocks;
        outBlocks = other.outBlocks;
        tree = other.tree;
        request = other.request;
        onRequest = other.onRequest;
        sequence = other.sequence;
        word1 = other.word1;
        word2 = other.word2;
        in.span(span, 0, 0).retain();
        out.span(span, 0, 0).retain();
        request.span(span, 0, 0).retain();
    }

    /** Undoes {@link #hold}. */
    public void release() {
        in.span(span, 0, 0).release();
        out.span(span, 0, 0).release();
        request.span(span, 0, 0).release();
        forgetBuffers();
    }

    /** Lets the caller's memory be collected. */
    public void forgetBuffers() {
        in = NONE;
        out = NONE;
        request = NONE;
        onRequest = null;
    }
}
