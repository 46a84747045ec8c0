package dev.gatun.collectives.host;

import dev.gatun.collectives.Buffer;
import dev.gatun.collectives.engine.Call;
import dev.gatun.transport.SharedMemory;
import dev.gatun.transport.spi.Bulk;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Moves a collective through the board, a chunk per round: senders copy in, and receivers copy out or reduce in rank
 * order. It works on any memory, and a small call takes one round.
 */
final class Staged {
    /** Up to here, every rank reduces everything itself rather than wait for a second round. */
    private static final long ONE_ROUND_ALLREDUCE_BYTES = 4096;

    private final Board board;
    private final SharedMemory shared;
    private final Freshness freshness;
    private final int rank;
    private final int ranks;
    private final MemorySegment[] sources;
    private final long[] offsets;
    private MemorySegment scratch = MemorySegment.NULL;

    private enum Phase {
        POST,
        TAKE,
        COLLECT
    }

    private Phase phase = Phase.POST;
    private long longest;
    private long chunk;
    private long done;

    /** Whether each rank reduces a part of the chunk, and a second round shares the parts. */
    private boolean inParts;

    Staged(Board board, SharedMemory shared, Freshness freshness, int rank, int ranks) {
        this.freshness = freshness;
        this.board = board;
        this.shared = shared;
        this.rank = rank;
        this.ranks = ranks;
        sources = new MemorySegment[ranks];
        offsets = new long[ranks];
    }

    static boolean fits(Call call, int ranks) {
        return call.kernel == null || call.kernel.elementBytes() * ranks <= Board.PAYLOAD_BYTES;
    }

    void begin(Call call, Flow flow, long longest) {
        this.longest = longest;
        done = 0;
        phase = Phase.POST;
        inParts = ranks > 2 && longest > ONE_ROUND_ALLREDUCE_BYTES && flow.folds() && !flow.blocks() && !flow.toRoot();
        int blocks = flow.blocks() ? ranks : 1;
        chunk = longest;
        if (longest * blocks > Board.PAYLOAD_BYTES) {
            long grain = Flow.grain(call);
            chunk = Board.PAYLOAD_BYTES / blocks / grain * grain;
        }
    }

    /** {@return whether the call has finished} */
    boolean advance(Call call, Flow flow) {
        long slotBytes = flow.blocks() ? chunk * ranks : chunk;
        do {
            if (phase == Phase.POST) {
                if (!board.hasRoom()) {
                    return false;
                }
                post(call, flow, Board.payload(board.round() + 1, slotBytes));
                phase = Phase.TAKE;
            }
            if (phase == Phase.TAKE && flow.receives(call, rank)) {
                if (!(flow.fromRoot() ? board.hasPosted(call.root) : board.allPosted())) {
                    return false;
                }
                take(call, flow, Board.payload(board.round(), slotBytes));
            }
            if (inParts) {
                phase = Phase.COLLECT;
                if (!board.allPosted()) {
                    return false;
                }
                collectParts(call, Board.payload(board.round(), slotBytes));
            }
            phase = Phase.POST;
            done += chunk;
        } while (done < longest);
        return true;
    }

    private long lengthNow(Call call, Flow flow, int receiver) {
        return Math.min(chunk, flow.length(call, receiver) - done);
    }

    /** Whether this rank's own input can be used where it is. In place, results may overwrite blocks not yet used. */
    private static boolean readsOwnInput(Call call, Flow flow) {
        return call.in.isContiguous() && !(call.inPlace && flow.blocks() && flow.folds());
    }

    private void post(Call call, Flow flow, long payload) {
        if (longest > 0 && flow.sends(call, rank)) {
            if (flow.blocks()) {
                for (int receiver = 0; receiver < ranks; receiver++) {
                    copyIn(call, flow, receiver, payload + receiver * chunk);
                }
            } else {
                copyIn(call, flow, flow.toRoot() ? call.root : -1, payload);
            }
        }
        if (done > 0 && done + chunk >= longest) {
            freshness.keepCached();
        }
        board.post(call);
    }

    private void copyIn(Call call, Flow flow, int receiver, long at) {
        long length = lengthNow(call, flow, receiver);
        if (length > 0 && (receiver != rank || !readsOwnInput(call, flow))) {
            call.in.pack(flow.sourceStart(call, rank, receiver) + done, board.of(rank), at, length);
            shared.countEager(length);
        }
    }

    private void take(Call call, Flow flow, long payload) {
        long length = lengthNow(call, flow, rank);
        if (length <= 0) {
            return;
        }
        long at = flow.blocks() ? payload + rank * chunk : payload;
        if (flow.folds()) {
            reduce(call, flow, at, length);
        } else if (flow.fromRoot()) {
            copyOut(call, flow, call.root, at, length);
        } else {
            for (int sender = 0; sender < ranks; sender++) {
                copyOut(call, flow, sender, at, length);
            }
        }
    }

    private void copyOut(Call call, Flow flow, int sender, long at, long length) {
        long target = flow.targetStart(call, sender) + done;
        if (sender != rank || (!call.inPlace && !readsOwnInput(call, flow))) {
            call.out.unpack(target, board.of(sender), at, length);
        } else if (!call.inPlace) {
            call.out.unpack(target, call.in.segment(), ownInput(call, flow), length);
        }
    }

    private long ownInput(Call call, Flow flow) {
        return call.in.offset() + flow.sourceStart(call, rank, rank) + done;
    }

    private void reduce(Call call, Flow flow, long at, long length) {
        long start = inParts ? Flow.partStart(length, Flow.grain(call), rank, ranks) : 0;
        long end = inParts ? Flow.partStart(length, Flow.grain(call), rank + 1, ranks) : length;
        boolean ownInput = readsOwnInput(call, flow);
        for (int sender = 0; sender < ranks; sender++) {
            boolean own = ownInput && sender == rank;
            MemorySegment source = own ? call.in.segment() : board.of(sender);
            if (sources[sender] != source) {
                sources[sender] = source;
            }
            offsets[sender] = (own ? ownInput(call, flow) : at) + start;
        }
        Buffer out = call.out;
        long count = (end - start) / call.kernel().elementBytes();
        if (!inParts && out.isContiguous()) {
            call.kernel().fold(sources, offsets, ranks, out.segment(), out.offset() + done, count);
            return;
        }
        if (scratch.byteSize() == 0) {
            scratch = Arena.ofAuto().allocate(Board.PAYLOAD_BYTES, Board.LINE);
        }
        call.kernel().fold(sources, offsets, ranks, scratch, 0, count);
        if (inParts) {
            // Everyone has posted this round, so there is room for the next.
            Bulk.copy(scratch, 0, board.of(rank), Board.payload(board.round() + 1, chunk) + start, end - start);
            board.post(call);
        }
        out.unpack(done + start, scratch, 0, end - start);
    }

    private void collectParts(Call call, long payload) {
        long length = Math.min(chunk, longest - done);
        long grain = Flow.grain(call);
        for (int sender = 0; sender < ranks; sender++) {
            long start = Flow.partStart(length, grain, sender, ranks);
            long end = Flow.partStart(length, grain, sender + 1, ranks);
            if (sender != rank) {
                call.out.unpack(done + start, board.of(sender), payload + start, end - start);
            }
        }
    }
}
