package dev.gatun.bench.validate;

import dev.gatun.collectives.Communicator;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** One rank's means of checking one transport, and the faults that it has seen there. */
final class Rig {
    private static final int SYNC_TAG = 0;

    /** The first tag that is free for checks. */
    static final int DATA_TAG = 1;

    final Communicator world;
    final String transport;
    final List<RankFacts> ranks;
    final Effort effort;
    final MemorySegment source;
    final MemorySegment destination;
    final MemorySegment nothing;
    private final List<Finding> faults;

    Rig(Communicator world, String transport, List<RankFacts> ranks, Effort effort, List<Finding> faults) {
        this.world = world;
        this.transport = transport;
        this.ranks = ranks;
        this.effort = effort;
        this.faults = faults;
        source = world.allocate(Cases.sourceBytes(effort));
        destination = world.allocate(Cases.destinationBytes(effort));
        nothing = source.asSlice(0, 0);
    }

    int rank() {
        return world.rank();
    }

    /** Returns once {@code peer} has come as far. */
    void meet(int peer) {
        world.sendReceive(nothing, peer, SYNC_TAG, nothing, peer, SYNC_TAG);
    }

    String direction(int from, int to) {
        return ranks.get(from).label() + " to " + ranks.get(to).label();
    }

    void fail(String check, String message, String remedy) {
        faults.add(Finding.fail(transport, check, message, remedy));
    }
}
