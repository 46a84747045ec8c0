package dev.gatun.collectives.schedule;

import static dev.gatun.collectives.schedule.Schedule.IN;
import static dev.gatun.collectives.schedule.Schedule.OUT;
import static dev.gatun.collectives.schedule.Schedule.SCRATCH;

import dev.gatun.collectives.engine.Algorithm;
import dev.gatun.collectives.engine.Call;

/**
 * All-to-all. In round r, the ranks whose numbers add up to r swap blocks: pairwise waits for each round, and linear
 * keeps a window of them in flight. A pass takes one slice of each block, which in place goes out through scratch.
 *
 * <p>Only the two ranks of a pair know its size in alltoallv. There a block always ends with a short slice, empty if
 * need be, so that ranks that disagree see different lengths instead of waiting for a slice that never comes.
 */
final class AlltoallPlan extends Plan {
    private static final int LINEAR_SLICES_PER_PASS = 4;

    AlltoallPlan(Patterns patterns, long passBytes) {
        super(patterns, passBytes);
    }

    @Override
    long passes(Call call) {
        return slices(call, longest(call));
    }

    @Override
    long scratchBytes(Call call) {
        return call.inPlace ? Math.min(window(call), everyone.size()) * stride(call) : 0;
    }

    @Override
    void emit(Call call, long number) {
        long slice = slice(call);
        long done = number * slice;
        long stride = call.inPlace ? stride(call) : 0;
        int window = window(call);
        for (int round = 0; round < everyone.size(); round++) {
            int peer = Math.floorMod(round - patterns.rank(), everyone.size());
            long from = IN + call.inStart(peer) + done;
            long into = OUT + call.outStart(peer) + done;
            long sent = Math.min(slice, call.inLength(peer) - done);
            if (peer != patterns.rank()) {
                if (call.inPlace) {
                    long staged = SCRATCH + round % window * stride;
                    pass.steps.copy(from, staged, sent);
                    from = staged;
                }
                if (number < slices(call, call.outLength(peer))) {
                    pass.steps.receive(peer, into, Math.min(slice, call.outLength(peer) - done));
                }
                if (number < slices(call, call.inLength(peer))) {
                    pass.steps.send(peer, from, sent);
                }
            } else if (!call.inPlace) {
                pass.steps.copy(from, into, sent);
            }
            if ((round + 1) % window == 0) {
                pass.await();
            }
        }
    }

    private long slices(Call call, long length) {
        return call.inBlocks == null ? atLeastOnePass(length, slice(call)) : length / slice(call) + 1;
    }

    private long longest(Call call) {
        long longest = call.bytes;
        for (int rank = 0; call.inBlocks != null && rank < everyone.size(); rank++) {
            longest = Math.max(longest, Math.max(call.inLength(rank), call.outLength(rank)));
        }
        return longest;
    }

    private long slice(Call call) {
        return call.algorithm == Algorithm.LINEAR ? Math.ceilDiv(passBytes, LINEAR_SLICES_PER_PASS) : passBytes;
    }

    private long stride(Call call) {
        return padded(Math.min(slice(call), longest(call)));
    }

    private static int window(Call call) {
        return call.algorithm == Algorithm.LINEAR ? Schedule.WINDOW : 1;
    }
}
