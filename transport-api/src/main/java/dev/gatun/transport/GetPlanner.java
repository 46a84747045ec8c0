package dev.gatun.transport;

import dev.gatun.transport.spi.GetAlignment;

/**
 * Cuts any get into pieces that keep a device's alignment rule. Pure arithmetic.
 *
 * <pre>
 *   remote   . . | . h h | m m m m | m m m m | t . . . |     | is an aligned address
 *                \_______/\_________________/\_________/
 *                 widened       direct          widened      widened pieces land in a bounce buffer
 * </pre>
 *
 * Where the two addresses can never be aligned at once there is no middle, and every piece is bounced. A widened piece
 * reads only the aligned units that hold wanted bytes, so it stays within their pages.
 */
final class GetPlanner {
    private final GetAlignment rule;
    private final long maxDirectBytes;
    private final long maxBouncedBytes;
    private final long widenTo;

    /** One piece of a get; mutable, so that planning allocates nothing. */
    static final class Step {
        boolean direct;

        /** Unwanted bytes that the device reads before the wanted ones. */
        long lead;

        /** Wanted bytes. */
        long length;

        /** Bytes that the device reads. */
        long deviceLength;
    }

    GetPlanner(GetAlignment rule, long maxTransferBytes, long bounceBytes) {
        this.rule = rule;
        maxDirectBytes = alignDown(maxTransferBytes, rule.coarsest());
        maxBouncedBytes = alignDown(Math.min(maxTransferBytes, bounceBytes), rule.coarsest());
        widenTo = Math.max(rule.remoteAddress(), rule.length());
    }

    /** {@return whether some offset aligns both addresses at once} */
    boolean canAlign(long remoteAddress, long localAddress) {
        return ((remoteAddress - localAddress) & (Math.min(rule.remoteAddress(), rule.localAddress()) - 1)) == 0;
    }

    /**
     * Plans the first piece of a get of {@code length} bytes, which is positive.
     *
     * @param reachable whether the device can write the local memory at all
     */
    void plan(long remoteAddress, long localAddress, long length, boolean reachable, Step step) {
        long bounced = length;
        if (reachable && canAlign(remoteAddress, localAddress)) {
            long head = rule.remoteAddress() >= rule.localAddress()
                    ? -remoteAddress & (rule.remoteAddress() - 1)
                    : -localAddress & (rule.localAddress() - 1);
            long middle = alignDown(length - head, rule.length());
            if (middle > 0 && head == 0) {
                step.direct = true;
                step.lead = 0;
                step.length = Math.min(middle, maxDirectBytes);
                step.deviceLength = step.length;
                return;
            }
            bounced = middle > 0 ? head : length;
        }
        step.direct = false;
        step.lead = remoteAddress & (widenTo - 1);
        step.length = Math.min(bounced, maxBouncedBytes - step.lead);
        step.deviceLength = alignUp(step.lead + step.length, widenTo);
    }

    static long alignDown(long value, long alignment) {
        return value & -alignment;
    }

    static long alignUp(long value, long alignment) {
        return alignDown(value + alignment - 1, alignment);
    }
}
