package dev.gatun.collectives;

import static dev.gatun.collectives.Collective.ALLREDUCE;
import static dev.gatun.collectives.Collective.BCAST_REDUCE;
import static dev.gatun.collectives.Collective.EXSCAN;
import static dev.gatun.collectives.Collective.REDUCE;
import static dev.gatun.collectives.Collective.REDUCE_SCATTER;
import static dev.gatun.collectives.Collective.REDUCE_SCATTER_BLOCK;
import static dev.gatun.collectives.Collective.SCAN;
import static java.util.Objects.requireNonNull;

import dev.gatun.transport.Channel;
import org.jspecify.annotations.Nullable;

/**
 * The collectives of a {@link Communicator} that combine the ranks' data, element by element, on the terms of {@link
 * DataMovement}.
 *
 * <p>A non-commutative operator is applied in rank order. The same call on the same ranks and hosts gives the same
 * bits on every rank and in every run. BF16 and FP16 accumulate in float32 and are rounded once.
 */
public abstract sealed class Reductions extends DataMovement permits Communicator {
    final ThreadSplit threadSplit;

    private final int[] oneInt = new int[1];
    private final long[] oneLong = new long[1];
    private final double[] oneDouble = new double[1];
    private final Buffer intBuffer = Buffer.of(oneInt);
    private final Buffer longBuffer = Buffer.of(oneLong);
    private final Buffer doubleBuffer = Buffer.of(oneDouble);

    Reductions(Channel channel) {
        super(channel);
        threadSplit = new ThreadSplit(channel.job());
    }

    /** Combines every rank's {@code in} into the root's {@code out}. */
    public void reduce(Buffer in, @Nullable Buffer out, Op op, int root) {
        run(arguments(REDUCE).of(in, out, requireNonNull(op), root));
    }

    /** Starts {@link #reduce(Buffer, Buffer, Op, int)}. */
    public Request ireduce(Buffer in, @Nullable Buffer out, Op op, int root) {
        return Request.of(this, start(arguments(REDUCE).of(in, out, requireNonNull(op), root)));
    }

    /** Reduces in place: the result replaces the root's buffer, and the others are only read. */
    public void reduce(Buffer buffer, Op op, int root) {
        run(arguments(REDUCE).of(buffer, buffer, requireNonNull(op), root));
    }

    /** Starts {@link #reduce(Buffer, Op, int)}. */
    public Request ireduce(Buffer buffer, Op op, int root) {
        return Request.of(this, start(arguments(REDUCE).of(buffer, buffer, requireNonNull(op), root)));
    }

    /** Combines every rank's {@code in} into every rank's {@code out}. See {@link Communicator#setAllreduceThreads}. */
    public void allreduce(Buffer in, Buffer out, Op op) {
        if (threadSplit.takes(in)) {
            threadSplit.allreduce((Communicator) this, in, out, requireNonNull(op));
        } else {
            allreduceWhole(in, out, op);
        }
    }

    final void allreduceWhole(Buffer in, Buffer out, Op op) {
        run(arguments(ALLREDUCE).of(in, out, requireNonNull(op), 0));
    }

    /** Starts {@link #allreduce(Buffer, Buffer, Op)}, which is then never split over threads. */
    public Request iallreduce(Buffer in, Buffer out, Op op) {
        return Request.of(this, start(arguments(ALLREDUCE).of(in, out, requireNonNull(op), 0)));
    }

    /** Replaces every rank's buffer with the combination of them all. */
    public void allreduce(Buffer buffer, Op op) {
        allreduce(buffer, buffer, op);
    }

    /** Starts {@link #allreduce(Buffer, Op)}. */
    public Request iallreduce(Buffer buffer, Op op) {
        return iallreduce(buffer, buffer, op);
    }

    /** Replaces every rank's array with the combination of them all. */
    public void allreduce(int[] array, Op op) {
        allreduce(Buffer.of(array), op);
    }

    /** Replaces every rank's array with the combination of them all. */
    public void allreduce(long[] array, Op op) {
        allreduce(Buffer.of(array), op);
    }

    /** Replaces every rank's array with the combination of them all. */
    public void allreduce(float[] array, Op op) {
        allreduce(Buffer.of(array), op);
    }

    /** Replaces every rank's array with the combination of them all. */
    public void allreduce(double[] array, Op op) {
        allreduce(Buffer.of(array), op);
    }

    /** {@return the combination of every rank's value} */
    public int allreduce(int value, Op op) {
        channel.enter();
        oneInt[0] = value;
        allreduceWhole(intBuffer, intBuffer, op);
        return oneInt[0];
    }

    /** {@return the combination of every rank's value} */
    public long allreduce(long value, Op op) {
        channel.enter();
        oneLong[0] = value;
        allreduceWhole(longBuffer, longBuffer, op);
        return oneLong[0];
    }

    /** {@return the combination of every rank's value} */
    public double allreduce(double value, Op op) {
        channel.enter();
        oneDouble[0] = value;
        allreduceWhole(doubleBuffer, doubleBuffer, op);
        return oneDouble[0];
    }

    /** Combines every rank's {@code in}, and puts one equal block of the result in each rank's {@code out}. */
    public void reduceScatterBlock(Buffer in, Buffer out, Op op) {
        run(arguments(REDUCE_SCATTER_BLOCK).of(in, out, requireNonNull(op), 0));
    }

    /** Starts {@link #reduceScatterBlock(Buffer, Buffer, Op)}. */
    public Request ireduceScatterBlock(Buffer in, Buffer out, Op op) {
        return Request.of(this, start(arguments(REDUCE_SCATTER_BLOCK).of(in, out, requireNonNull(op), 0)));
    }

    /** Reduces and scatters in place: each rank's block of the result replaces the start of its buffer. */
    public void reduceScatterBlock(Buffer buffer, Op op) {
        run(arguments(REDUCE_SCATTER_BLOCK).of(buffer, buffer, requireNonNull(op), 0));
    }

    /** Starts {@link #reduceScatterBlock(Buffer, Op)}. */
    public Request ireduceScatterBlock(Buffer buffer, Op op) {
        return Request.of(this, start(arguments(REDUCE_SCATTER_BLOCK).of(buffer, buffer, requireNonNull(op), 0)));
    }

    /** As {@link #reduceScatterBlock(Buffer, Buffer, Op)}, with uneven blocks that follow each other. */
    public void reduceScatter(Buffer in, Buffer out, Blocks blocks, Op op) {
        run(arguments(REDUCE_SCATTER).of(in, blocks, out, null, requireNonNull(op), 0));
    }

    /** Starts {@link #reduceScatter(Buffer, Buffer, Blocks, Op)}. */
    public Request ireduceScatter(Buffer in, Buffer out, Blocks blocks, Op op) {
        return Request.of(this, start(arguments(REDUCE_SCATTER).of(in, blocks, out, null, requireNonNull(op), 0)));
    }

    /** As {@link #reduceScatterBlock(Buffer, Op)}, with uneven blocks that follow each other. */
    public void reduceScatter(Buffer buffer, Blocks blocks, Op op) {
        run(arguments(REDUCE_SCATTER).of(buffer, blocks, buffer, null, requireNonNull(op), 0));
    }

    /** Starts {@link #reduceScatter(Buffer, Blocks, Op)}. */
    public Request ireduceScatter(Buffer buffer, Blocks blocks, Op op) {
        return Request.of(
                this, start(arguments(REDUCE_SCATTER).of(buffer, blocks, buffer, null, requireNonNull(op), 0)));
    }

    /** Combines the {@code in} of ranks 0 to this one into {@code out}. */
    public void scan(Buffer in, Buffer out, Op op) {
        run(arguments(SCAN).of(in, out, requireNonNull(op), 0));
    }

    /** Starts {@link #scan(Buffer, Buffer, Op)}. */
    public Request iscan(Buffer in, Buffer out, Op op) {
        return Request.of(this, start(arguments(SCAN).of(in, out, requireNonNull(op), 0)));
    }

    /** Scans in place. */
    public void scan(Buffer buffer, Op op) {
        run(arguments(SCAN).of(buffer, buffer, requireNonNull(op), 0));
    }

    /** Starts {@link #scan(Buffer, Op)}. */
    public Request iscan(Buffer buffer, Op op) {
        return Request.of(this, start(arguments(SCAN).of(buffer, buffer, requireNonNull(op), 0)));
    }

    /** Combines the {@code in} of the ranks below this one into {@code out}, which on rank 0 stays as it is. */
    public void exscan(Buffer in, Buffer out, Op op) {
        run(arguments(EXSCAN).of(in, out, requireNonNull(op), 0));
    }

    /** Starts {@link #exscan(Buffer, Buffer, Op)}. */
    public Request iexscan(Buffer in, Buffer out, Op op) {
        return Request.of(this, start(arguments(EXSCAN).of(in, out, requireNonNull(op), 0)));
    }

    /** Scans the lower ranks in place; rank 0 keeps its input. */
    public void exscan(Buffer buffer, Op op) {
        run(arguments(EXSCAN).of(buffer, buffer, requireNonNull(op), 0));
    }

    /** Starts {@link #exscan(Buffer, Op)}. */
    public Request iexscan(Buffer buffer, Op op) {
        return Request.of(this, start(arguments(EXSCAN).of(buffer, buffer, requireNonNull(op), 0)));
    }

    /**
     * Makes a round trip on a k-ary tree: the root's {@code request} goes down to every rank, and every rank's {@code
     * in} is combined on the way up into the root's {@code out}. A non-commutative operator comes up a binomial tree
     * instead, which keeps rank order.
     *
     * @param onRequest null, or what each rank runs once it has the request and before its {@code in} is read; it must
     *     not call Gatun
     */
    public void bcastReduce(
            Buffer request, @Nullable Runnable onRequest, Buffer in, @Nullable Buffer out, Op op, int root, Tree tree) {
        run(arguments(BCAST_REDUCE).bcastReduce(request, onRequest, in, out, requireNonNull(op), root, tree));
    }

    /** Starts {@link #bcastReduce}. */
    public Request ibcastReduce(
            Buffer request, @Nullable Runnable onRequest, Buffer in, @Nullable Buffer out, Op op, int root, Tree tree) {
        return Request.of(
                this,
                start(arguments(BCAST_REDUCE)
                        .bcastReduce(request, onRequest, in, out, requireNonNull(op), root, tree)));
    }
}
