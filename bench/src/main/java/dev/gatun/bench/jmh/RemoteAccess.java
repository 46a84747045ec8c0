package dev.gatun.bench.jmh;

import dev.gatun.collectives.Communicator;
import dev.gatun.transport.Channel;
import dev.gatun.transport.Region;
import dev.gatun.transport.RemoteKey;
import java.lang.foreign.MemorySegment;
import org.openjdk.jmh.annotations.Param;

/** One-sided operations on library buffers, each completed before the next. Atomics ignore the size. */
public class RemoteAccess extends TwoRanks {
    /** The method of {@link Channel}. */
    @Param({"get", "put", "fetchAdd", "swap", "compareSwap"})
    public String call;

    @Override
    protected Runnable prepare(Communicator world) {
        Channel channel = world.job().openChannel();
        MemorySegment memory = world.allocate(bytes);
        Region region = channel.register(memory);
        RemoteKey key = RemoteKey.fromBytes(
                world.job().allgather(region.key().toBytes()).getLast());
        if (world.rank() == 1) {
            return () -> channel.await(() -> false);
        }
        return switch (call) {
            case "get" ->
                () -> {
                    channel.get(memory, key, 0);
                    channel.flush();
                };
            case "put" ->
                () -> {
                    channel.put(memory, key, 0);
                    channel.flush();
                };
            case "fetchAdd" -> () -> channel.fetchAdd(key, 0, 1);
            case "swap" -> () -> channel.swap(key, 0, 1);
            case "compareSwap" -> () -> channel.compareSwap(key, 0, 0, 0);
            default -> throw new IllegalArgumentException("there is no call " + call);
        };
    }
}
