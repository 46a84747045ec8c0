package dev.gatun.bench.osu;

import dev.gatun.bench.data.Pattern;
import dev.gatun.collectives.Communicator;
import java.lang.foreign.MemorySegment;
import java.util.Optional;

/** osu_latency: a step is one round trip of blocking calls. */
final class PingPong implements Workload {
    private static final int TAG = 1;

    private final Communicator world;
    private final int peer;
    private final boolean serves;
    private final Touch touch;
    private final MemorySegment sendMemory;
    private final MemorySegment receiveMemory;
    private MemorySegment source = MemorySegment.NULL;
    private MemorySegment target = MemorySegment.NULL;

    PingPong(Rank rank) {
        world = rank.world;
        peer = 1 - world.rank();
        serves = world.rank() == 0;
        touch = new Touch(rank.plan.touch());
        sendMemory = rank.localBuffer(rank.largestSize);
        receiveMemory = rank.remoteBuffer(rank.largestSize);
    }

    @Override
    public void resize(long bytes) {
        source = sendMemory.asSlice(0, bytes);
        target = receiveMemory.asSlice(0, bytes);
    }

    @Override
    public void step() {
        roundTrip(touch);
    }

    private void roundTrip(Touch data) {
        if (serves) {
            data.produce(source);
            world.send(source, peer, TAG);
        }
        world.receive(target, peer, TAG);
        data.consume(target);
        if (!serves) {
            data.produce(source);
            world.send(source, peer, TAG);
        }
    }

    @Override
    public boolean isTimed() {
        return serves;
    }

    @Override
    public Optional<String> check(int round) {
        Pattern expected = Pattern.of(peer, round);
        Pattern.of(world.rank(), round).fill(source);
        expected.fillOpposite(target);
        roundTrip(new Touch(false));
        return Workload.mismatch(expected, target, peer);
    }
}
