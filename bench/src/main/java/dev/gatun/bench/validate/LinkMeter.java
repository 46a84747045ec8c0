package dev.gatun.bench.validate;

import dev.gatun.collectives.Batch;
import dev.gatun.collectives.Communicator;
import java.lang.foreign.MemorySegment;

/** Measures the link to a peer. Each rank leads in turn, for a fixed time, and the other serves it until told to stop. */
final class LinkMeter {
    private static final int PING = Rig.DATA_TAG;
    private static final int WINDOW = PING + 1;
    private static final int BULK = PING + 2;
    private static final int STOP = PING + 3;

    /** Enough to keep a link full, while a throttled one still ends soon. */
    private static final int MESSAGES_PER_WINDOW = 4;

    /** Enough that reading the clock does not count. */
    private static final int TRIPS_PER_SAMPLE = 4;

    private final Rig rig;
    private final Communicator world;
    private final Timer timer;
    private final Batch batch;
    private final MemorySegment smallOut;
    private final MemorySegment smallIn;
    private final MemorySegment largeOut;
    private final MemorySegment largeIn;

    LinkMeter(Rig rig) {
        this.rig = rig;
        world = rig.world;
        timer = new Timer(rig.effort.slice());
        batch = world.batch();
        smallOut = rig.source.asSlice(0, Long.BYTES);
        smallIn = rig.destination.asSlice(0, Long.BYTES);
        largeOut = rig.source.asSlice(0, rig.effort.largeBytes());
        largeIn = rig.destination.asSlice(0, rig.effort.largeBytes());
    }

    /** {@return the direction from this rank to {@code peer}, which must make the same call} */
    Link measure(int peer) {
        if (peer < rig.rank()) {
            serve(peer);
        }
        double latency = timer.bestMicros(() -> pingPong(peer)) / (2 * TRIPS_PER_SAMPLE);
        double bandwidth = MESSAGES_PER_WINDOW * largeOut.byteSize() / timer.bestMicros(() -> window(peer));
        world.send(rig.nothing, peer, STOP);
        if (peer > rig.rank()) {
            serve(peer);
        }
        return new Link(rig.transport, rig.rank(), peer, latency, bandwidth);
    }

    private void pingPong(int peer) {
        for (int trip = 0; trip < TRIPS_PER_SAMPLE; trip++) {
            world.send(smallOut, peer, PING);
            world.receive(smallIn, peer, PING);
        }
    }

    private void window(int peer) {
        world.send(rig.nothing, peer, WINDOW);
        for (int message = 0; message < MESSAGES_PER_WINDOW; message++) {
            batch.send(largeOut, peer, BULK);
        }
        batch.await();
        world.receive(smallIn, peer, WINDOW);
    }

    private void serve(int peer) {
        while (true) {
            int tag = world.receive(smallIn, peer, Communicator.ANY_TAG).tag();
            if (tag == STOP) {
                return;
            }
            if (tag == WINDOW) {
                for (int message = 0; message < MESSAGES_PER_WINDOW; message++) {
                    batch.receive(largeIn, peer, BULK);
                }
                batch.await();
            }
            world.send(smallOut, peer, tag);
        }
    }
}
