package dev.gatun.collectives.schedule;

import static dev.gatun.collectives.schedule.Schedule.IN;
import static dev.gatun.collectives.schedule.Schedule.OUT;
import static dev.gatun.collectives.schedule.Schedule.SCRATCH;

import dev.gatun.collectives.Collective;
import dev.gatun.collectives.engine.Algorithm;
import dev.gatun.collectives.engine.Call;

/**
 * Collectives with one block per rank, in which a message may carry several: the reduce-scatters, and gathers and
 * scatters that forward. A pass lays the same slice of every block side by side in scratch, so all ranks have work in
 * every pass. If even one element of each block is too much for a pass, it takes a batch of the blocks.
 *
 * <p>In place, a reduce-scatter overwrites only input that this or an earlier pass has copied: the start of the buffer
 * belongs to the blocks up to this rank's, at offsets no greater than those being written.
 */
final class BlocksPlan extends Plan {
    private final int size;

    // Set by measure, in units.
    private long longest;
    private long slice;
    private long work;
    private int batch;

    BlocksPlan(Patterns patterns, long passBytes) {
        super(patterns, passBytes);
        size = everyone.size();
    }

    private void measure(Call call) {
        boolean even = call.inBlocks == null && call.outBlocks == null;
        long total = (even ? call.bytes * size : call.bytes) / unit(call);
        longest = 0;
        for (int rank = 0; rank < (even ? 1 : size); rank++) {
            longest = Math.max(longest, length(call, rank) / unit(call));
        }
        long room = passUnits(call);
        slice = Math.max(1, total <= room ? longest : room / size);
        batch = total <= room ? size : (int) Math.min(size, room);
        work = padded(Math.min(total, room) * wideUnit(call));
    }

    private static boolean gathers(Call call) {
        return call.kernel == null && call.collective != Collective.SCATTER;
    }

    private static long length(Call call, int rank) {
        return gathers(call) ? call.outLength(rank) : call.inLength(rank);
    }

    @Override
    long passes(Call call) {
        measure(call);
        return atLeastOnePass(longest, slice) * Math.ceilDiv(size, batch);
    }

    @Override
    long scratchBytes(Call call) {
        measure(call);
        return call.kernel == null ? work : 2 * work;
    }

    @Override
    void emit(Call call, long number) {
        measure(call);
        pass.spare = work;
        Hosts hosts = patterns.placement().hosts(call.isCommutative());
        int[] order = call.algorithm == Algorithm.HIERARCHICAL ? hosts.order : everyone.ranks();
        int batches = Math.ceilDiv(size, batch);
        long done = number / batches * slice * unit(call);
        long at = SCRATCH;
        for (int position = 0; position < size; position++) {
            int rank = order[position];
            boolean taken = rank / batch == number % batches;
            long units = taken ? Math.clamp((length(call, rank) - done) / unit(call), 0, slice) : 0;
            pass.cuts.set(position, at, units * wideUnit(call));
            load(call, rank, done, at, units * unit(call));
            at += units * wideUnit(call);
        }
        if (call.algorithm == Algorithm.HIERARCHICAL) {
            hierarchical(call, hosts);
        } else {
            flat(call);
        }
        for (int position = 0; position < size; position++) {
            long bytes = pass.cuts.bytes(everyone, position, 1) / wideUnit(call) * unit(call);
            store(call, order[position], done, pass.cuts.start(position), bytes);
        }
    }

    private void load(Call call, int rank, long done, long to, long bytes) {
        if (!gathers(call) && call.in != Call.NONE) {
            pass.steps.copy(IN + call.inStart(rank) + done, to, bytes);
        } else if (gathers(call) && rank == patterns.rank()) {
            pass.steps.copy(IN + (call.inPlace ? call.outStart(rank) : 0) + done, to, bytes);
        }
    }

    private void store(Call call, int rank, long done, long from, long bytes) {
        boolean own = rank == patterns.rank();
        if (own && call.inPlace && call.kernel == null) {
            return;
        }
        if (gathers(call) && call.out != Call.NONE) {
            pass.steps.copy(from, OUT + call.outStart(rank) + done, bytes);
        } else if (!gathers(call) && own) {
            pass.steps.copy(from, OUT + done, bytes);
        }
    }

    private void flat(Call call) {
        switch (call.algorithm) {
            case RECURSIVE_DOUBLING -> patterns.cube().reduceScatterByDoubling(everyone);
            case RECURSIVE_HALVING -> patterns.cube().reduceScatterByHalving(everyone);
            case BUTTERFLY -> patterns.cube().reduceScatterByButterfly(everyone);
            case RING -> patterns.shifts().reduceScatterByRing(everyone);
            case LINEAR, NON_OVERLAPPING -> reduceThenScatter();
            case BRUCK -> patterns.shifts().allgatherByBruck(everyone);
            case BINOMIAL -> {
                if (gathers(call)) {
                    patterns.binomial().gather(everyone, call.root);
                } else {
                    patterns.binomial().scatter(everyone, call.root);
                }
            }
            default -> throw unknown(call);
        }
    }

    private void reduceThenScatter() {
        patterns.binomial().reduce(everyone, 0, SCRATCH, pass.cuts.bytes());
        if (patterns.rank() > 0) {
            pass.receiveBlocks(everyone, 0, patterns.rank(), 1);
        }
        for (int rank = 1; patterns.rank() == 0 && rank < size; rank++) {
            pass.sendBlocks(everyone, rank, rank, 1);
            pass.steps.throttle(rank);
        }
        pass.await();
    }

    private void hierarchical(Call call, Hosts hosts) {
        Binomial binomial = patterns.binomial();
        int root = call.root;
        int leader = hosts.localLeader(root);
        if (call.kernel != null) {
            binomial.reduce(hosts.local, leader, SCRATCH, pass.cuts.bytes());
        } else if (gathers(call)) {
            binomial.gather(hosts.local, leader);
        }
        if (hosts.isLeader(root)) {
            Group leaders = hosts.leaders(root);
            switch (call.collective) {
                case GATHER -> binomial.gather(leaders, hosts.hostOf(root));
                case SCATTER -> binomial.scatter(leaders, hosts.hostOf(root));
                case ALLGATHER, ALLGATHERV -> patterns.shifts().allgatherByBruck(leaders);
                default -> patterns.cube().reduceScatterByButterfly(leaders);
            }
        }
        if (!gathers(call)) {
            binomial.scatter(hosts.local, leader);
        } else if (call.collective != Collective.GATHER) {
            binomial.bcast(hosts.local, leader, SCRATCH, pass.cuts.bytes());
        }
    }
}
