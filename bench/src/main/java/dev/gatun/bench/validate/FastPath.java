package dev.gatun.bench.validate;

import dev.gatun.transport.Channel;
import dev.gatun.transport.PathCounters;
import dev.gatun.transport.spi.Limits;
import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * Looks for what once cost Open MPI two thirds of its bandwidth on Aries: large messages that leave the RDMA path, and
 * gets that collapse when unaligned. The path counters show what Gatun did, and the clock what the device did.
 */
final class FastPath {
    private static final String REMEDY = "compare `gatun bench osu_get_bw --offsets 1,1 --paths` with `--offsets 0,0`,"
            + " look for a fallback in the log (GATUN_VERBOSE=true), and check the adapter's driver and firmware";

    private static final double MOST_OFF_PATH = 0.1;
    private static final int ATTEMPTS = 5;

    /** The loss on Aries was threefold. */
    private static final double DEVICE_COLLAPSE = 2;

    /** Healthy CPUs copy several times slower between addresses that differ in their low bits. */
    private static final double CPU_COLLAPSE = 8;

    private record Shape(int local, int remote, int shorter) {}

    private static final Shape ALIGNED = new Shape(0, 0, 0);
    private static final List<Shape> SHAPES =
            List.of(ALIGNED, new Shape(0, 0, 1), new Shape(1, 1, 0), new Shape(1, 3, 1));

    private final Rig rig;
    private final Windows windows;
    private final Channel channel;
    private final Limits promised;
    private final Timer timer;

    /** Holds the transport to the limits that its probe {@code promised}. */
    FastPath(Rig rig, Windows windows, Limits promised) {
        this.rig = rig;
        this.windows = windows;
        this.promised = promised;
        channel = windows.channel();
        timer = new Timer(rig.effort.slice().dividedBy(2));
    }

    /** Runs the check; {@code peer} must do the same. */
    void check(int peer) {
        messages(peer);
        for (int getter : List.of(Math.min(rig.rank(), peer), Math.max(rig.rank(), peer))) {
            rig.meet(peer);
            if (getter == rig.rank()) {
                gets(peer);
            }
        }
        rig.meet(peer);
    }

    private void messages(int peer) {
        boolean failed = false;
        for (Shape shape : SHAPES) {
            int length = rig.effort.largeBytes() - shape.shorter;
            PathCounters before = rig.world.job().paths();
            rig.world.sendReceive(
                    rig.source.asSlice(shape.remote, length),
                    peer,
                    Rig.DATA_TAG,
                    rig.destination.asSlice(shape.local, length),
                    peer,
                    Rig.DATA_TAG);
            PathCounters took = rig.world.job().paths().minus(before);
            // Shared memory streams freshly written data on purpose, because between its cores that is faster.
            long sent = promised.access() == Limits.Access.MAPPED ? 0 : took.eager();
            if (!failed && sent + took.bounced() + took.emulated() > MOST_OFF_PATH * length) {
                failed = true;
                rig.fail("rdma path", describe("message", shape, peer) + " left the RDMA path: " + took, REMEDY);
            }
        }
    }

    private void gets(int peer) {
        for (Shape shape : SHAPES) {
            // Gemini cannot write to any address, so it must bounce these, and is known to.
            if ((shape.remote - shape.local) % promised.getAlignment().localAddress() != 0) {
                continue;
            }
            PathCounters before = channel.paths();
            get(shape, peer);
            PathCounters took = channel.paths().minus(before);
            if (took.direct() < (1 - MOST_OFF_PATH) * rig.effort.largeBytes()) {
                rig.fail("unaligned gets", describe("get", shape, peer) + " left the RDMA path: " + took, REMEDY);
                return;
            }
            if (!shape.equals(ALIGNED) && collapses(shape, peer)) {
                return;
            }
        }
    }

    /** Times the two kinds in turn, and believes only a collapse that shows every time. */
    private boolean collapses(Shape shape, int peer) {
        double factor = promised.access() == Limits.Access.DEVICE ? DEVICE_COLLAPSE : CPU_COLLAPSE;
        double aligned = 0;
        double unaligned = 0;
        for (int attempt = 0; attempt < ATTEMPTS * Timer.SLICES; attempt++) {
            aligned = timer.medianMicros(() -> get(ALIGNED, peer));
            unaligned = timer.medianMicros(() -> get(shape, peer));
            // One slow aligned slice must not hide a collapse, so it is taken on both sides.
            aligned = Math.min(aligned, timer.medianMicros(() -> get(ALIGNED, peer)));
            if (unaligned < factor * aligned) {
                return false;
            }
        }
        long bytes = rig.effort.largeBytes();
        rig.fail(
                "unaligned gets",
                describe("get", shape, peer) + " collapses to " + Link.bandwidth(bytes / unaligned) + ", from "
                        + Link.bandwidth(bytes / aligned) + " when aligned",
                REMEDY);
        return true;
    }

    private void get(Shape shape, int peer) {
        MemorySegment into = rig.destination.asSlice(shape.local, rig.effort.largeBytes() - shape.shorter);
        channel.get(into, windows.sources().get(peer), shape.remote);
        channel.flush();
    }

    private String describe(String what, Shape shape, int peer) {
        return rig.direction(peer, rig.rank()) + ": a " + what + " of " + (rig.effort.largeBytes() - shape.shorter)
                + " bytes at offsets " + shape.remote + " and " + shape.local;
    }
}
