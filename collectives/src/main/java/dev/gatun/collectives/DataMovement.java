package dev.gatun.collectives;

import static dev.gatun.collectives.Collective.ALLGATHER;
import static dev.gatun.collectives.Collective.ALLGATHERV;
import static dev.gatun.collectives.Collective.ALLTOALL;
import static dev.gatun.collectives.Collective.ALLTOALLV;
import static dev.gatun.collectives.Collective.BARRIER;
import static dev.gatun.collectives.Collective.BCAST;
import static dev.gatun.collectives.Collective.GATHER;
import static dev.gatun.collectives.Collective.GATHERV;
import static dev.gatun.collectives.Collective.SCATTER;
import static dev.gatun.collectives.Collective.SCATTERV;

import dev.gatun.collectives.engine.Call;
import dev.gatun.collectives.engine.Dispatcher;
import dev.gatun.collectives.host.HostEngine;
import dev.gatun.collectives.messaging.Pending;
import dev.gatun.collectives.schedule.Placement;
import dev.gatun.transport.Channel;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The collectives of a {@link Communicator} that move data unchanged. What is said here holds for {@link Reductions}
 * too.
 *
 * <p><b>Agreement.</b> Every rank makes the same calls in the same order, with the same root, operator and packed
 * content; layouts and kinds of buffer may differ. If ranks disagree, the job fails with an error that shows both
 * sides' values. Arguments that are wrong by themselves throw {@link IllegalArgumentException}, and nothing has then
 * been sent.
 *
 * <p><b>Buffers.</b> {@code in} is only read, and {@code out} must have exactly the size of the result. They must not
 * overlap: a form with one buffer works in place. An argument that only the root uses may be null elsewhere.
 *
 * <p><b>Completion</b> proves that this rank has its result and may reuse its buffers; only a barrier says where the
 * other ranks are. A name that starts with {@code i} returns at once, and its buffers are Gatun's until the {@link
 * Request} completes. Any number may be outstanding.
 */
@SuppressWarnings("EnumOrdinal") // Ordinals index arrays, and never outlive a job.
public abstract sealed class DataMovement extends PointToPoint permits Reductions {
    final Dispatcher dispatcher;

    /** One for each collective, so that a loop over several still finds each one's last call. */
    private final Arguments[] arguments = new Arguments[Collective.values().length];

    DataMovement(Channel channel) {
        super(channel);
        int[] hosts = new int[size()];
        for (int rank = 0; rank < hosts.length; rank++) {
            hosts[rank] = channel.job().hostOf(channel.jobRank(rank));
        }
        Placement placement = new Placement(hosts, rank());
        dispatcher = new Dispatcher(mailbox, placement, HostEngine.open(channel));
        for (Collective collective : Collective.values()) {
            arguments[collective.ordinal()] = new Arguments(collective, dispatcher, rank(), size());
        }
    }

    final Arguments arguments(Collective collective) {
        channel.enter();
        return arguments[collective.ordinal()];
    }

    final void run(Call call) {
        complete(start(call, true));
    }

    final @Nullable Pending start(Call call) {
        return start(call, false);
    }

    private @Nullable Pending start(Call call, boolean blocking) {
        call.blocking = blocking;
        Pending pending = dispatcher.start(call);
        arguments[call.collective.ordinal()].started();
        return pending;
    }

    /** Returns once every rank has called it. */
    public void barrier() {
        run(arguments(BARRIER).of(null, null, null, 0));
    }

    /** Starts {@link #barrier()}. */
    public Request ibarrier() {
        return Request.of(this, start(arguments(BARRIER).of(null, null, null, 0)));
    }

    /** Copies the root's buffer to every other rank's. */
    public void bcast(Buffer buffer, int root) {
        run(arguments(BCAST).of(buffer, buffer, null, root));
    }

    /** Starts {@link #bcast(Buffer, int)}. */
    public Request ibcast(Buffer buffer, int root) {
        return Request.of(this, start(arguments(BCAST).of(buffer, buffer, null, root)));
    }

    /** Broadcasts down a k-ary tree. With replies, a rank returns once all the ranks below it have the data. */
    public void bcast(Buffer buffer, int root, Tree tree) {
        run(arguments(BCAST).bcast(buffer, root, tree));
    }

    /** Starts {@link #bcast(Buffer, int, Tree)}. */
    public Request ibcast(Buffer buffer, int root, Tree tree) {
        return Request.of(this, start(arguments(BCAST).bcast(buffer, root, tree)));
    }

    /** Copies the root's array to every other rank's, which has the same length. */
    public void bcast(byte[] array, int root) {
        bcast(Buffer.of(array), root);
    }

    /** Copies the root's array to every other rank's, which has the same length. */
    public void bcast(int[] array, int root) {
        bcast(Buffer.of(array), root);
    }

    /** Copies the root's array to every other rank's, which has the same length. */
    public void bcast(long[] array, int root) {
        bcast(Buffer.of(array), root);
    }

    /** Copies the root's array to every other rank's, which has the same length. */
    public void bcast(float[] array, int root) {
        bcast(Buffer.of(array), root);
    }

    /** Copies the root's array to every other rank's, which has the same length. */
    public void bcast(double[] array, int root) {
        bcast(Buffer.of(array), root);
    }

    /** Puts every rank's {@code in} in the root's {@code out}, in rank order. */
    public void gather(Buffer in, @Nullable Buffer out, int root) {
        run(arguments(GATHER).of(in, out, null, root));
    }

    /** Starts {@link #gather(Buffer, Buffer, int)}. */
    public Request igather(Buffer in, @Nullable Buffer out, int root) {
        return Request.of(this, start(arguments(GATHER).of(in, out, null, root)));
    }

    /** Gathers in place: the root passes all the blocks, with its own filled in, and other ranks pass theirs. */
    public void gather(Buffer buffer, int root) {
        run(arguments(GATHER).of(buffer, buffer, null, root));
    }

    /** Starts {@link #gather(Buffer, int)}. */
    public Request igather(Buffer buffer, int root) {
        return Request.of(this, start(arguments(GATHER).of(buffer, buffer, null, root)));
    }

    /** Puts every rank's {@code in} in its block of the root's {@code out}. */
    public void gatherv(Buffer in, @Nullable Buffer out, @Nullable Blocks blocks, int root) {
        run(arguments(GATHERV).of(in, null, out, blocks, null, root));
    }

    /** Starts {@link #gatherv(Buffer, Buffer, Blocks, int)}. */
    public Request igatherv(Buffer in, @Nullable Buffer out, @Nullable Blocks blocks, int root) {
        return Request.of(this, start(arguments(GATHERV).of(in, null, out, blocks, null, root)));
    }

    /** Gathers uneven blocks in place, as {@link #gather(Buffer, int)} does equal ones. */
    public void gatherv(Buffer buffer, @Nullable Blocks blocks, int root) {
        run(arguments(GATHERV).of(buffer, null, buffer, blocks, null, root));
    }

    /** Starts {@link #gatherv(Buffer, Blocks, int)}. */
    public Request igatherv(Buffer buffer, @Nullable Blocks blocks, int root) {
        return Request.of(this, start(arguments(GATHERV).of(buffer, null, buffer, blocks, null, root)));
    }

    /** Cuts the root's {@code in} into equal blocks, and puts one in each rank's {@code out}. */
    public void scatter(@Nullable Buffer in, Buffer out, int root) {
        run(arguments(SCATTER).of(in, out, null, root));
    }

    /** Starts {@link #scatter(Buffer, Buffer, int)}. */
    public Request iscatter(@Nullable Buffer in, Buffer out, int root) {
        return Request.of(this, start(arguments(SCATTER).of(in, out, null, root)));
    }

    /** Scatters in place: the root passes all the blocks and keeps them, and other ranks pass room for theirs. */
    public void scatter(Buffer buffer, int root) {
        run(arguments(SCATTER).of(buffer, buffer, null, root));
    }

    /** Starts {@link #scatter(Buffer, int)}. */
    public Request iscatter(Buffer buffer, int root) {
        return Request.of(this, start(arguments(SCATTER).of(buffer, buffer, null, root)));
    }

    /** Puts each rank's block of the root's {@code in} in its {@code out}. */
    public void scatterv(@Nullable Buffer in, @Nullable Blocks blocks, Buffer out, int root) {
        run(arguments(SCATTERV).of(in, blocks, out, null, null, root));
    }

    /** Starts {@link #scatterv(Buffer, Blocks, Buffer, int)}. */
    public Request iscatterv(@Nullable Buffer in, @Nullable Blocks blocks, Buffer out, int root) {
        return Request.of(this, start(arguments(SCATTERV).of(in, blocks, out, null, null, root)));
    }

    /** Scatters uneven blocks in place, as {@link #scatter(Buffer, int)} does equal ones. */
    public void scatterv(Buffer buffer, @Nullable Blocks blocks, int root) {
        run(arguments(SCATTERV).of(buffer, blocks, buffer, null, null, root));
    }

    /** Starts {@link #scatterv(Buffer, Blocks, int)}. */
    public Request iscatterv(Buffer buffer, @Nullable Blocks blocks, int root) {
        return Request.of(this, start(arguments(SCATTERV).of(buffer, blocks, buffer, null, null, root)));
    }

    /** Puts every rank's {@code in} in every rank's {@code out}, in rank order. */
    public void allgather(Buffer in, Buffer out) {
        run(arguments(ALLGATHER).of(in, out, null, 0));
    }

    /** Starts {@link #allgather(Buffer, Buffer)}. */
    public Request iallgather(Buffer in, Buffer out) {
        return Request.of(this, start(arguments(ALLGATHER).of(in, out, null, 0)));
    }

    /** Gathers to all in place: each rank passes all the blocks, with its own filled in. */
    public void allgather(Buffer buffer) {
        run(arguments(ALLGATHER).of(buffer, buffer, null, 0));
    }

    /** Starts {@link #allgather(Buffer)}. */
    public Request iallgather(Buffer buffer) {
        return Request.of(this, start(arguments(ALLGATHER).of(buffer, buffer, null, 0)));
    }

    /** {@return every rank's value, in rank order} */
    public int[] allgather(int value) {
        int[] all = new int[size()];
        all[rank()] = value;
        allgather(Buffer.of(all));
        return all;
    }

    /** {@return every rank's value, in rank order} */
    public long[] allgather(long value) {
        long[] all = new long[size()];
        all[rank()] = value;
        allgather(Buffer.of(all));
        return all;
    }

    /** {@return every rank's value, in rank order} */
    public double[] allgather(double value) {
        double[] all = new double[size()];
        all[rank()] = value;
        allgather(Buffer.of(all));
        return all;
    }

    /** Puts every rank's {@code in} in its block of every rank's {@code out}. */
    public void allgatherv(Buffer in, Buffer out, Blocks blocks) {
        run(arguments(ALLGATHERV).of(in, null, out, blocks, null, 0));
    }

    /** Starts {@link #allgatherv(Buffer, Buffer, Blocks)}. */
    public Request iallgatherv(Buffer in, Buffer out, Blocks blocks) {
        return Request.of(this, start(arguments(ALLGATHERV).of(in, null, out, blocks, null, 0)));
    }

    /** Gathers uneven blocks to all in place: each rank passes all the blocks, with its own filled in. */
    public void allgatherv(Buffer buffer, Blocks blocks) {
        run(arguments(ALLGATHERV).of(buffer, null, buffer, blocks, null, 0));
    }

    /** Starts {@link #allgatherv(Buffer, Blocks)}. */
    public Request iallgatherv(Buffer buffer, Blocks blocks) {
        return Request.of(this, start(arguments(ALLGATHERV).of(buffer, null, buffer, blocks, null, 0)));
    }

    /** {@return every rank's bytes, in rank order} Their lengths may differ, and must add up to less than 2 GiB. */
    public List<byte[]> allgatherv(byte[] mine) {
        Blocks blocks = Blocks.of(allgather(mine.length));
        byte[] all = new byte[Math.toIntExact(blocks.total())];
        allgatherv(Buffer.of(mine), Buffer.of(all), blocks);
        return IntStream.range(0, size())
                .mapToObj(rank -> Arrays.copyOfRange(
                        all, (int) blocks.displacement(rank), (int) (blocks.displacement(rank) + blocks.count(rank))))
                .toList();
    }

    /** Sends block {@code j} of rank {@code i}'s {@code in} to block {@code i} of rank {@code j}'s {@code out}. */
    public void alltoall(Buffer in, Buffer out) {
        run(arguments(ALLTOALL).of(in, out, null, 0));
    }

    /** Starts {@link #alltoall(Buffer, Buffer)}. */
    public Request ialltoall(Buffer in, Buffer out) {
        return Request.of(this, start(arguments(ALLTOALL).of(in, out, null, 0)));
    }

    /** Swaps block {@code j} of rank {@code i} with block {@code i} of rank {@code j}. */
    public void alltoall(Buffer buffer) {
        run(arguments(ALLTOALL).of(buffer, buffer, null, 0));
    }

    /** Starts {@link #alltoall(Buffer)}. */
    public Request ialltoall(Buffer buffer) {
        return Request.of(this, start(arguments(ALLTOALL).of(buffer, buffer, null, 0)));
    }

    /** As {@link #alltoall(Buffer, Buffer)}, with a size for each pair of ranks. */
    public void alltoallv(Buffer in, Blocks inBlocks, Buffer out, Blocks outBlocks) {
        run(arguments(ALLTOALLV).of(in, inBlocks, out, outBlocks, null, 0));
    }

    /** Starts {@link #alltoallv(Buffer, Blocks, Buffer, Blocks)}. */
    public Request ialltoallv(Buffer in, Blocks inBlocks, Buffer out, Blocks outBlocks) {
        return Request.of(this, start(arguments(ALLTOALLV).of(in, inBlocks, out, outBlocks, null, 0)));
    }

    /** Swaps uneven blocks in place, so each pair of ranks has one size for both directions. */
    public void alltoallv(Buffer buffer, Blocks blocks) {
        run(arguments(ALLTOALLV).of(buffer, blocks, buffer, blocks, null, 0));
    }

    /** Starts {@link #alltoallv(Buffer, Blocks)}. */
    public Request ialltoallv(Buffer buffer, Blocks blocks) {
        return Request.of(this, start(arguments(ALLTOALLV).of(buffer, blocks, buffer, blocks, null, 0)));
    }
}
