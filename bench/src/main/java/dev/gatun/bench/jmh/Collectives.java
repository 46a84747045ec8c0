package dev.gatun.bench.jmh;

import dev.gatun.collectives.Buffer;
import dev.gatun.collectives.Communicator;
import dev.gatun.collectives.Datatype;
import dev.gatun.collectives.Op;
import org.openjdk.jmh.annotations.Param;

/** Blocking collectives on library buffers of floats, back to back. The size is that of one rank's block. */
public class Collectives extends TwoRanks {
    /** The method of {@link Communicator}. */
    @Param({
        "barrier",
        "bcast",
        "reduce",
        "allreduce",
        "reduceScatterBlock",
        "scan",
        "gather",
        "scatter",
        "allgather",
        "alltoall"
    })
    public String call;

    @Override
    protected Runnable prepare(Communicator world) {
        Buffer allIn = Buffer.of(world.allocate(2L * bytes), Datatype.FLOAT32);
        Buffer allOut = Buffer.of(world.allocate(2L * bytes), Datatype.FLOAT32);
        Buffer in = allIn.slice(0, allIn.count() / 2);
        Buffer out = allOut.slice(0, allOut.count() / 2);
        return switch (call) {
            case "barrier" -> world::barrier;
            case "bcast" -> () -> world.bcast(in, 0);
            case "reduce" -> () -> world.reduce(in, out, Op.SUM, 0);
            case "allreduce" -> () -> world.allreduce(in, out, Op.SUM);
            case "reduceScatterBlock" -> () -> world.reduceScatterBlock(allIn, out, Op.SUM);
            case "scan" -> () -> world.scan(in, out, Op.SUM);
            case "gather" -> () -> world.gather(in, allOut, 0);
            case "scatter" -> () -> world.scatter(allIn, out, 0);
            case "allgather" -> () -> world.allgather(in, allOut);
            case "alltoall" -> () -> world.alltoall(allIn, allOut);
            default -> throw new IllegalArgumentException("there is no call " + call);
        };
    }
}
