package dev.gatun.transport.verbs;

import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_ATOMIC_NONE;

import dev.gatun.transport.verbs.bindings.ibv_device_attr;
import java.lang.foreign.MemorySegment;

/**
 * What a device says it can do.
 *
 * @param queueDepth the most requests in one work queue
 * @param sharedQueueDepth the most in a shared receive queue; 0 if it has none
 * @param completions the most entries of a completion queue
 * @param readsIssued how many reads and atomics one queue pair may have outstanding
 * @param readsServed how many it can serve at once
 */
record Capabilities(
        int queueDepth,
        int sharedQueueDepth,
        int completions,
        int readsIssued,
        int readsServed,
        boolean atomics,
        int regions,
        long regionBytes) {

    /** A queue pair's attributes have eight bits for a read depth. */
    private static final int MAX_READS = 255;

    /** {@return the limits in an {@code ibv_device_attr}} */
    static Capabilities of(MemorySegment device) {
        long regionBytes = ibv_device_attr.max_mr_size(device);
        return new Capabilities(
                ibv_device_attr.max_qp_wr(device),
                ibv_device_attr.max_srq(device) > 0 ? ibv_device_attr.max_srq_wr(device) : 0,
                ibv_device_attr.max_cqe(device),
                Math.min(ibv_device_attr.max_qp_init_rd_atom(device), MAX_READS),
                Math.min(ibv_device_attr.max_qp_rd_atom(device), MAX_READS),
                ibv_device_attr.atomic_cap(device) != IBV_ATOMIC_NONE(),
                ibv_device_attr.max_mr(device),
                regionBytes < 0 ? Long.MAX_VALUE : regionBytes);
    }
}
