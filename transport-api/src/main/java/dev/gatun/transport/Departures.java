package dev.gatun.transport;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/**
 * Tells a peer that closed its channel from one that was lost. A closing rank says goodbye after its last message, or
 * through the bootstrap where saying it would need a new connection.
 */
final class Departures {
    /** Time for a goodbye, or for the launcher's better account of a death, to explain a broken link. */
    private static final long GRACE_NANOS = Duration.ofSeconds(1).toNanos();

    private record Notice(int jobRank, long channelId) {}

    private record BrokenLink(Route route, String reason, long since) {}

    private final Route[] routes;
    private final Consumer<Route> onLeft;
    private final Queue<Notice> notices = new ConcurrentLinkedQueue<>();
    private final Set<Notice> noticed = new HashSet<>();
    private final List<BrokenLink> broken = new ArrayList<>();
    private final List<Route> untold = new ArrayList<>();

    Departures(Route[] routes, Consumer<Route> onLeft) {
        this.routes = routes;
        this.onLeft = onLeft;
    }

    void left(Route route) {
        if (!route.left) {
            route.left = true;
            onLeft.accept(route);
        }
    }

    void linkDown(Route route, String reason) {
        broken.add(new BrokenLink(route, reason, System.nanoTime()));
    }

    /** Called on any thread, for every channel of the job. */
    void onNotice(int jobRank, byte[] notice) {
        notices.add(new Notice(jobRank, ByteBuffer.wrap(notice).getLong()));
    }

    /** Called after an empty poll, so a notice taken by the call before this has no messages left ahead of it. */
    void check() {
        if (!noticed.isEmpty()) {
            for (Route route : routes) {
                if (noticed.contains(new Notice(route.jobRank, route.channelId))) {
                    left(route);
                }
            }
            noticed.clear();
        }
        for (Notice notice = notices.poll(); notice != null; notice = notices.poll()) {
            noticed.add(notice);
        }
        if (!broken.isEmpty() && noticed.isEmpty()) {
            broken.removeIf(link -> link.route.left);
            if (!broken.isEmpty() && System.nanoTime() - broken.getFirst().since > GRACE_NANOS) {
                BrokenLink link = broken.getFirst();
                throw new PeerFailedException(
                        link.route.jobRank, "cannot be reached over " + link.route.link.name + ": " + link.reason);
            }
        }
    }

    void startLeaving(int rank) {
        Arrays.stream(routes).filter(route -> route.peer != rank).forEach(untold::add);
    }

    /** {@return whether every connected peer has now been sent our goodbye} */
    boolean sayGoodbye() {
        untold.removeIf(route -> route.left
                || (route.transport.isConnected(route.peer)
                        && route.transport.trySend(route.peer, Wire.GOODBYE, 0, 0, 0, MemorySegment.NULL, 0, 0)));
        return untold.stream().noneMatch(route -> route.transport.isConnected(route.peer));
    }

    void notifyUntold(Job job, long channelId) {
        // A goodbye may have been lost with its link.
        broken.stream().map(BrokenLink::route).forEach(untold::add);
        if (!untold.isEmpty()) {
            job.tell(
                    untold.stream().mapToInt(route -> route.jobRank).toArray(),
                    ByteBuffer.allocate(Long.BYTES).putLong(channelId).array());
        }
    }
}
