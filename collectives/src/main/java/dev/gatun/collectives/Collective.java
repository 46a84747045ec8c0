package dev.gatun.collectives;

import dev.gatun.collectives.engine.SelectionTable;
import java.util.List;
import java.util.Locale;

/** The collective operations, for {@link Communicator#setAlgorithm}. Each covers its blocking and non-blocking form. */
public enum Collective {
    /** {@link DataMovement#barrier}. */
    BARRIER,
    /** {@link DataMovement#bcast(Buffer, int)}. */
    BCAST,
    /** {@link Reductions#bcastReduce}. */
    BCAST_REDUCE,
    /** {@link Reductions#reduce(Buffer, Buffer, Op, int)}. */
    REDUCE,
    /** {@link Reductions#allreduce(Buffer, Buffer, Op)}. */
    ALLREDUCE,
    /** {@link Reductions#reduceScatter(Buffer, Buffer, Blocks, Op)}. */
    REDUCE_SCATTER,
    /** {@link Reductions#reduceScatterBlock(Buffer, Buffer, Op)}. */
    REDUCE_SCATTER_BLOCK,
    /** {@link Reductions#scan(Buffer, Buffer, Op)}. */
    SCAN,
    /** {@link Reductions#exscan(Buffer, Buffer, Op)}. */
    EXSCAN,
    /** {@link DataMovement#gather(Buffer, Buffer, int)}. */
    GATHER,
    /** {@link DataMovement#gatherv(Buffer, Buffer, Blocks, int)}. */
    GATHERV,
    /** {@link DataMovement#scatter(Buffer, Buffer, int)}. */
    SCATTER,
    /** {@link DataMovement#scatterv(Buffer, Blocks, Buffer, int)}. */
    SCATTERV,
    /** {@link DataMovement#allgather(Buffer, Buffer)}. */
    ALLGATHER,
    /** {@link DataMovement#allgatherv(Buffer, Buffer, Blocks)}. */
    ALLGATHERV,
    /** {@link DataMovement#alltoall(Buffer, Buffer)}. */
    ALLTOALL,
    /** {@link DataMovement#alltoallv(Buffer, Blocks, Buffer, Blocks)}. */
    ALLTOALLV;

    /** {@return the names of the algorithms that can be forced for this collective} */
    public List<String> algorithms() {
        return SelectionTable.namesFor(this);
    }

    /** {@return the name in lower case, as in settings and errors} */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
