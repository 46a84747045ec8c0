package dev.gatun.transport;

import dev.gatun.transport.spi.Limits;
import java.lang.foreign.MemorySegment;

/**
 * Streams an offer's bytes right behind it through shared memory, where they would be streamed anyway, so that they do
 * not wait for the receiver's request. If the offer is not accepted at once, the receiver drops them and asks as usual.
 * They all go out in the call that makes the offer, so nothing comes between them.
 */
final class Headstart {
    private static final int FRAGMENTS = 8;
    private static final int SMALLEST_FRAGMENT = 16 << 10;

    private final Scheduler scheduler;
    private final Tally tally;

    Headstart(Scheduler scheduler, Tally tally) {
        this.scheduler = scheduler;
        this.tally = tally;
    }

    /** Offers that follow one another hide each other's requests, so only a lone one gains. */
    static boolean suits(Operation offer) {
        Route route = offer.route();
        return route.access == Limits.Access.MAPPED
                && route.operations == 1
                && offer.end > 0
                && offer.span.isContiguous()
                && (offer.lease == null || route.peerWantsHeadstart)
                && route.transport.hasRoom(route.peer, offer.end, 2 + Math.ceilDiv(offer.end, fragmentBytes(offer)));
    }

    private static long fragmentBytes(Operation offer) {
        return Math.min(Math.max(offer.end / FRAGMENTS, SMALLEST_FRAGMENT), offer.route().maxSendBytes);
    }

    void send(Operation offer) {
        Route route = offer.route();
        Span span = offer.span;
        long fragment = fragmentBytes(offer);
        try {
            for (long at = 0; at < offer.end; at += fragment) {
                int length = (int) Math.min(fragment, offer.end - at);
                if (!route.transport.trySend(
                        route.peer, Wire.HEADSTART, 0, at, 0, span.segment(), span.offset() + at, length)) {
                    throw new IllegalStateException("the transport had promised room");
                }
            }
        } catch (IllegalStateException e) {
            // Another thread has freed the buffer, and the receiver is waiting for the rest.
            throw scheduler.failJob(new GatunException("a message was cut short: " + e.getMessage(), e));
        }
    }

    /** Makes an operation take the fragments that come next, and then answer the offer. */
    static void expect(Operation operation) {
        operation.replyTo = operation.remote.id;
        operation.pending++;
        operation.route().headstart = operation;
    }

    void receive(Route route, long at, MemorySegment payload, long offset, int length) {
        Operation operation = route.headstart;
        if (operation == null) {
            return;
        }
        try {
            operation.span.write(at, payload, offset, length);
        } catch (IllegalStateException | WrongThreadException | IndexOutOfBoundsException e) {
            operation.lostMemory(e);
        }
        tally.eager += length;
        if (at + length >= operation.end) {
            route.headstart = null;
            scheduler.settle(operation);
        }
    }

    /** Tells a peer whether its library memory is worth streaming too. With no room, the next call tries again. */
    static void advise(Route route, boolean wanted) {
        if (wanted != route.advisedHeadstart
                && !route.left
                && route.transport.trySend(route.peer, Wire.ADVICE, wanted ? 1 : 0, 0, 0, MemorySegment.NULL, 0, 0)) {
            route.advisedHeadstart = wanted;
        }
    }
}
