package dev.gatun.transport.verbs;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.verbs.bindings.ibv_recv_wr;
import dev.gatun.transport.verbs.bindings.ibv_srq_attr;
import dev.gatun.transport.verbs.bindings.ibv_srq_init_attr;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * The queues and buffers that one transport's connections share, sized from the device's limits and the number of
 * peers. Receive buffers are added as peers connect, so that a sender with credit finds one. Past {@value
 * #MAX_SHARED_RECEIVES} of them peers share, and the device holds a message back until one is free.
 */
final class Queues {
    private static final int MAX_SHARED_RECEIVES = 256;

    /** Each returns at least half a window, so no more than this many credit messages are ever unread. */
    private static final int CREDIT_MESSAGES = 2;

    private static final int MESSAGES_IN_FLIGHT = 64;
    private static final int REQUESTS_IN_FLIGHT = 4096;

    /** How many messages each peer may have waiting here. */
    final int window;

    final boolean shared;
    final CompletionQueue completions;
    final Buffers buffers;

    private final Adapter adapter;
    private final QueuePair.Shape shape;
    private final ReceiveChain firstPosts;
    private int sharedReceivesLeft;

    Queues(Adapter adapter, int reached, Arena arena, Teardown teardown) {
        this.adapter = adapter;
        Capabilities device = adapter.port.capabilities();
        shared = device.sharedQueueDepth() > CREDIT_MESSAGES;
        int receiveDepth = shared ? Math.min(device.sharedQueueDepth(), MAX_SHARED_RECEIVES) : device.queueDepth();
        window = Math.min(Math.clamp(MESSAGES_IN_FLIGHT / reached, 4, 32), receiveDepth - CREDIT_MESSAGES);
        long reserved = (long) reached * (window + CREDIT_MESSAGES);
        long receives = shared ? Math.min(reserved, receiveDepth) : reserved;
        // A failure completes every request, signalled or not, so each needs an entry.
        long affordable = Math.min((device.completions() - receives) / reached, device.queueDepth());
        if (affordable < QueuePair.MIN_DEPTH || window < 1) {
            throw new GatunException(adapter.port.device() + " has queues of " + device.queueDepth()
                    + " requests and " + device.completions() + " completions, too few for " + reached
                    + " peers; use fewer ranks or another transport");
        }
        int depth =
                Integer.highestOneBit((int) Math.min(affordable, Math.clamp(REQUESTS_IN_FLIGHT / reached, 16, 128)));

        buffers = new Buffers(adapter, Message.BUFFER_BYTES, arena);
        teardown.add(buffers::close);
        completions = new CompletionQueue(adapter, (int) (receives + (long) reached * depth), arena, teardown);
        sharedReceivesLeft = (int) receives;
        long sharedQueue = shared ? createSharedQueue(adapter, (int) receives, arena, teardown) : 0;
        shape = new QueuePair.Shape(
                completions.handle, completions.handle, sharedQueue, depth, window + CREDIT_MESSAGES);
        firstPosts = new ReceiveChain(adapter, shared, arena);
    }

    private static long createSharedQueue(Adapter adapter, int depth, Arena arena, Teardown teardown) {
        MemorySegment attributes = ibv_srq_init_attr.allocate(arena);
        ibv_srq_attr.max_wr(ibv_srq_init_attr.attr(attributes), depth);
        ibv_srq_attr.max_sge(ibv_srq_init_attr.attr(attributes), 1);
        long queue = adapter.lock(depth * ibv_recv_wr.sizeof(), () -> adapter.context.createSrq(attributes));
        teardown.add(() -> adapter.context.destroySrq(queue));
        return queue;
    }

    /** Makes a queue pair and posts the receives for its peer. Called with the switchboard's monitor. */
    QueuePair createQueuePair() {
        QueuePair pair = QueuePair.reliable(adapter, shape);
        try {
            int count = shared ? Math.min(shape.receiveDepth(), sharedReceivesLeft) : shape.receiveDepth();
            if (count > 0) {
                firstPosts.post(buffers.add(count, shared ? shape.sharedQueue() : pair.handle));
                sharedReceivesLeft -= count;
            }
            return pair;
        } catch (RuntimeException e) {
            pair.close();
            throw e;
        }
    }
}
