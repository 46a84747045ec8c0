package dev.gatun.bench.osu;

import dev.gatun.bench.data.Pattern;
import dev.gatun.collectives.Communicator;
import dev.gatun.transport.Channel;
import dev.gatun.transport.Region;
import dev.gatun.transport.RemoteKey;
import dev.gatun.transport.Span;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Optional;

/**
 * osu_get_bw and osu_put_bw: in a step, rank 0 reads or writes every slot of a window on rank 1, then flushes. Rank 1
 * only waits on the channel, which serves transports that emulate put and get.
 */
final class OneSided implements Workload {
    private static final int RUN_ENDED = 0;

    private final Communicator world;
    private final Channel channel;
    private final boolean gets;
    private final boolean isOrigin;
    private final int window;
    private final MemorySegment memory;
    private final Region region;
    private final RemoteKey key;
    private final MemorySegment[] slots;
    private long slotBytes;
    private long runsEnded;
    private long runsAwaited;

    OneSided(Rank rank, boolean gets) {
        this.gets = gets;
        world = rank.world;
        isOrigin = world.rank() == 0;
        window = rank.plan.window();
        slots = new MemorySegment[isOrigin ? window : 0];
        memory = isOrigin ? rank.localBuffer(window * rank.largestSize) : rank.remoteBuffer(window * rank.largestSize);
        channel = world.job().openChannel();
        channel.setHandler(RUN_ENDED, (_, _, _, _, _, _, _) -> runsEnded++);
        region = channel.register(memory);
        key = RemoteKey.fromBytes(world.job().allgather(region.key().toBytes()).getLast());
    }

    @Override
    public void resize(long bytes) {
        slotBytes = bytes;
        Arrays.setAll(slots, i -> memory.asSlice(i * bytes, bytes));
    }

    @Override
    public void step() {
        if (!isOrigin) {
            return;
        }
        for (int i = 0; i < slots.length; i++) {
            if (gets) {
                channel.get(slots[i], key, i * slotBytes);
            } else {
                channel.put(slots[i], key, i * slotBytes);
            }
        }
        channel.flush();
    }

    @Override
    public void endRun() {
        if (isOrigin) {
            channel.send(1, RUN_ENDED, 0, 0, 0, Span.of(memory.asSlice(0, 0)));
            channel.flush();
        } else {
            runsAwaited++;
            channel.await(() -> runsEnded >= runsAwaited);
        }
    }

    @Override
    public boolean isTimed() {
        return isOrigin;
    }

    @Override
    public Optional<String> check(int round) {
        Pattern pattern = Pattern.of(round);
        MemorySegment used = memory.asSlice(0, window * slotBytes);
        boolean receives = isOrigin == gets;
        if (receives) {
            pattern.fillOpposite(used);
        } else {
            pattern.fill(used);
        }
        world.barrier();
        step();
        endRun();
        return receives ? Workload.mismatch(pattern, used, 1 - world.rank()) : Optional.empty();
    }

    @Override
    public void finish() {
        region.close();
        channel.close();
    }
}
