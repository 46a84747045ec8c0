package dev.gatun.bench.osu;

import dev.gatun.bench.data.Pattern;
import dev.gatun.collectives.Batch;
import dev.gatun.collectives.Communicator;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Optional;

/**
 * osu_bw, osu_bibw and osu_mbw_mr: a step is a window of non-blocking messages between rank r and rank r + pairs. One
 * way, it ends with a one-byte acknowledgement. Ranks beyond the pairs stand by.
 */
final class Windows implements Workload {
    private static final int DATA_TAG = 2;
    private static final int ACK_TAG = 3;

    private final Communicator world;
    private final Batch batch;
    private final int peer;
    private final boolean leads;
    private final MemorySegment[] sendMemory;
    private final MemorySegment[] receiveMemory;
    private final MemorySegment[] sources;
    private final MemorySegment[] targets;
    private final MemorySegment ack;

    Windows(Rank rank, boolean bothWays) {
        Plan plan = rank.plan;
        world = rank.world;
        batch = world.batch();
        leads = world.rank() < plan.pairs();
        peer = leads ? world.rank() + plan.pairs() : world.rank() - plan.pairs();
        boolean follows = !leads && peer < plan.pairs();
        sources = new MemorySegment[leads || bothWays ? plan.window() : 0];
        targets = new MemorySegment[follows || bothWays ? plan.window() : 0];
        int buffers = plan.bufferPerMessage() ? plan.window() : 1;
        sendMemory = new MemorySegment[Math.min(buffers, sources.length)];
        receiveMemory = new MemorySegment[Math.min(buffers, targets.length)];
        Arrays.setAll(sendMemory, _ -> rank.localBuffer(rank.largestSize));
        Arrays.setAll(receiveMemory, _ -> rank.remoteBuffer(rank.largestSize));
        ack = rank.localBuffer(1);
    }

    @Override
    public void resize(long bytes) {
        Arrays.setAll(sources, i -> sendMemory[i % sendMemory.length].asSlice(0, bytes));
        Arrays.setAll(targets, i -> receiveMemory[i % receiveMemory.length].asSlice(0, bytes));
    }

    @Override
    public void step() {
        exchange(Integer.MAX_VALUE);
    }

    private void exchange(int messages) {
        for (int i = 0; i < Math.min(messages, targets.length); i++) {
            batch.receive(targets[i], peer, DATA_TAG);
        }
        for (int i = 0; i < Math.min(messages, sources.length); i++) {
            batch.send(sources[i], peer, DATA_TAG);
        }
        batch.await();
        if (sources.length > targets.length) {
            world.receive(ack, peer, ACK_TAG);
        } else if (targets.length > sources.length) {
            world.send(ack, peer, ACK_TAG);
        }
    }

    @Override
    public boolean isTimed() {
        return leads;
    }

    @Override
    public Optional<String> check(int round) {
        // In a single buffer only a window's last message can be seen, and a lone one may take another path.
        Optional<String> alone = check(round, 1);
        Optional<String> window = check(round, Integer.MAX_VALUE);
        return alone.or(() -> window);
    }

    private Optional<String> check(int round, int messages) {
        for (int i = 0; i < sendMemory.length; i++) {
            Pattern.of(world.rank(), round, i).fill(sources[i]);
        }
        for (int i = 0; i < receiveMemory.length; i++) {
            Pattern.of(peer, round, i).fillOpposite(targets[i]);
        }
        exchange(messages);
        Optional<String> wrong = Optional.empty();
        for (int i = 0; i < Math.min(messages, receiveMemory.length) && wrong.isEmpty(); i++) {
            wrong = Workload.mismatch(Pattern.of(peer, round, i), targets[i], peer);
        }
        return wrong;
    }
}
