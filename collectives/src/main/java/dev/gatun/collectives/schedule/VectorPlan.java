package dev.gatun.collectives.schedule;

import static dev.gatun.collectives.schedule.Schedule.IN;
import static dev.gatun.collectives.schedule.Schedule.OUT;
import static dev.gatun.collectives.schedule.Schedule.REQUEST;
import static dev.gatun.collectives.schedule.Schedule.SCRATCH;

import dev.gatun.collectives.Collective;
import dev.gatun.collectives.Tree;
import dev.gatun.collectives.engine.Call;
import java.util.Objects;

/**
 * Reductions whose result is as long as their input. A pass copies a stretch of the input to scratch, reduces it
 * there and copies the result out, which serves every layout and the forms in place alike.
 */
final class VectorPlan extends Plan {
    private static final long LARGEST_DOUBLING_BYTES = 32 << 10;

    VectorPlan(Patterns patterns, long passBytes) {
        super(patterns, passBytes);
    }

    @Override
    long passes(Call call) {
        return atLeastOnePass(call.bytes / unit(call), passUnits(call));
    }

    @Override
    long scratchBytes(Call call) {
        return workBytes(call) * (call.collective == Collective.EXSCAN ? 3 : 2);
    }

    private long workBytes(Call call) {
        return padded(Math.min(call.bytes / unit(call), passUnits(call)) * wideUnit(call));
    }

    @Override
    void emit(Call call, long number) {
        long unit = unit(call);
        long done = number * passUnits(call) * unit;
        long units = Math.min(passUnits(call), (call.bytes - done) / unit);
        long bytes = units * wideUnit(call);
        pass.spare = workBytes(call);
        if (call.collective == Collective.BCAST_REDUCE && number == 0) {
            Tree tree = Objects.requireNonNull(call.tree);
            patterns.kary().bcast(everyone, call.root, tree, REQUEST, call.request.byteSize(), true);
            pass.steps.answerRequest();
        }
        pass.steps.copy(IN + done, SCRATCH, units * unit);
        long result = SCRATCH;
        switch (call.collective) {
            case ALLREDUCE -> allreduce(call, bytes);
            case REDUCE, BCAST_REDUCE -> reduce(call, bytes);
            default -> result = patterns.shifts().scan(everyone, SCRATCH, bytes, call.collective == Collective.EXSCAN);
        }
        if (call.out != Call.NONE && (call.collective != Collective.EXSCAN || patterns.rank() > 0)) {
            pass.steps.copy(result, OUT + done, units * unit);
        }
    }

    private void allreduce(Call call, long bytes) {
        switch (call.algorithm) {
            case RECURSIVE_DOUBLING -> patterns.cube().allreduceByDoubling(everyone, SCRATCH, bytes);
            case RABENSEIFNER -> patterns.cube().rabenseifner(everyone, SCRATCH, bytes, wideUnit(call));
            case RING -> {
                pass.cuts.setEvenly(SCRATCH, bytes, wideUnit(call));
                patterns.shifts().reduceScatterByRing(everyone);
                patterns.shifts().allgatherByRing(everyone, Shifts.NOBODY);
            }
            case HIERARCHICAL -> {
                Hosts hosts = patterns.placement().hosts(call.isCommutative());
                patterns.binomial().reduce(hosts.local, 0, SCRATCH, bytes);
                if (hosts.isLeader(0) && bytes <= LARGEST_DOUBLING_BYTES) {
                    patterns.cube().allreduceByDoubling(hosts.leaders(0), SCRATCH, bytes);
                } else if (hosts.isLeader(0)) {
                    patterns.cube().rabenseifner(hosts.leaders(0), SCRATCH, bytes, wideUnit(call));
                }
                patterns.binomial().bcast(hosts.local, 0, SCRATCH, bytes);
            }
            default -> throw unknown(call);
        }
    }

    private void reduce(Call call, long bytes) {
        int root = call.root;
        switch (call.algorithm) {
            case BINOMIAL -> patterns.binomial().reduce(everyone, root, SCRATCH, bytes);
            case TREE -> {
                if (call.isCommutative()) {
                    patterns.kary().reduce(everyone, root, Objects.requireNonNull(call.tree), SCRATCH, bytes);
                } else {
                    patterns.binomial().reduce(everyone, root, SCRATCH, bytes);
                }
            }
            case RABENSEIFNER -> {
                pass.cuts.setEvenly(SCRATCH, bytes, wideUnit(call));
                patterns.cube().reduceScatterByButterfly(everyone);
                patterns.binomial().gather(everyone, root);
            }
            case HIERARCHICAL -> {
                Hosts hosts = patterns.placement().hosts(call.isCommutative());
                patterns.binomial().reduce(hosts.local, hosts.localLeader(root), SCRATCH, bytes);
                if (hosts.isLeader(root)) {
                    patterns.binomial().reduce(hosts.leaders(root), hosts.hostOf(root), SCRATCH, bytes);
                }
            }
            default -> throw unknown(call);
        }
    }
}
