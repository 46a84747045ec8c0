package dev.gatun.bench.jmh;

import dev.gatun.collectives.Batch;
import dev.gatun.collectives.Communicator;
import java.lang.foreign.MemorySegment;
import org.openjdk.jmh.annotations.Param;

/** Tagged messages on library buffers. */
public class Messages extends TwoRanks {
    private static final int BATCH = 16;

    /** A round trip, a simultaneous exchange, or a batch of 16 messages each way. */
    @Param({"pingPong", "sendReceive", "batch"})
    public String call;

    @Override
    protected Runnable prepare(Communicator world) {
        MemorySegment source = world.allocate(bytes);
        MemorySegment target = world.allocate(bytes);
        int peer = 1 - world.rank();
        Batch batch = world.batch();
        return switch (call) {
            case "pingPong" ->
                world.rank() == 0
                        ? () -> {
                            world.send(source, peer, 0);
                            world.receive(target, peer, 0);
                        }
                        : () -> {
                            world.receive(target, peer, 0);
                            world.send(source, peer, 0);
                        };
            case "sendReceive" -> () -> world.sendReceive(source, peer, 0, target, peer, 0);
            case "batch" ->
                () -> {
                    for (int i = 0; i < BATCH; i++) {
                        batch.receive(target, peer, 0).send(source, peer, 0);
                    }
                    batch.await();
                };
            default -> throw new IllegalArgumentException("there is no call " + call);
        };
    }
}
