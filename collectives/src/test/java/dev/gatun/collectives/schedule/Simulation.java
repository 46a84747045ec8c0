package dev.gatun.collectives.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.collectives.Buffer;
import dev.gatun.collectives.Collective;
import dev.gatun.collectives.Datatype;
import dev.gatun.collectives.cases.Scenario;
import dev.gatun.collectives.cases.Scenarios;
import dev.gatun.collectives.engine.Algorithm;
import dev.gatun.collectives.engine.Call;
import dev.gatun.collectives.reduce.Kernel;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/**
 * Runs the schedules of all ranks on one thread, with real data. Nothing is buffered: a message moves only once both
 * ends have started it, so a schedule that counts on an eager send deadlocks here.
 */
final class Simulation {
    /** {@code crossings} are the messages between hosts. */
    record Traffic(long messages, long bytes, long crossings) {}

    private record End(Rank rank, boolean sends, long address, long bytes) {}

    private final Scenario scenario;
    private final int[] hostOf;
    private final Rank[] ranks;
    private final ArrayDeque<Rank> ready = new ArrayDeque<>();
    private final Map<Integer, ArrayDeque<End>> unmatched = new HashMap<>();
    private long messages;
    private long bytes;
    private long crossings;

    private Simulation(Scenario scenario, int[] hostOf, long passBytes) {
        this.scenario = scenario;
        this.hostOf = hostOf;
        ranks = new Rank[hostOf.length];
        for (int rank = 0; rank < ranks.length; rank++) {
            ranks[rank] = new Rank(rank, new Planner(new Placement(hostOf, rank), passBytes));
            ready.add(ranks[rank]);
        }
    }

    /** Runs a scenario that is not in place, and checks every rank's result. */
    static Traffic run(Scenario scenario, int[] hostOf, long passBytes) {
        Simulation simulation = new Simulation(scenario, hostOf, passBytes);
        while (!simulation.ready.isEmpty()) {
            simulation.ready.removeFirst().advance();
        }
        for (Rank rank : simulation.ranks) {
            assertThat(rank.ended)
                    .as("rank %d ended %s", rank.number, scenario.spec)
                    .isTrue();
            assertThat(rank.output)
                    .as("the result on rank %d of %s", rank.number, scenario.spec)
                    .isEqualTo(scenario.outputs[rank.number]);
        }
        return new Traffic(simulation.messages, simulation.bytes, simulation.crossings);
    }

    private void post(End end, int peer) {
        int pair = end.sends ? end.rank.number * ranks.length + peer : peer * ranks.length + end.rank.number;
        ArrayDeque<End> waiting = unmatched.computeIfAbsent(pair, _ -> new ArrayDeque<>(2));
        end.rank.inFlight++;
        if (waiting.isEmpty() || waiting.getFirst().sends == end.sends) {
            waiting.addLast(end);
            return;
        }
        End other = waiting.removeFirst();
        if (waiting.isEmpty()) {
            unmatched.remove(pair);
        }
        deliver(end.sends ? end : other, end.sends ? other : end);
        if (other.rank.inFlight == 0) {
            ready.addLast(other.rank);
        }
    }

    private void deliver(End from, End to) {
        if (from.bytes != to.bytes || Schedule.area(to.address) == Schedule.IN) {
            throw new AssertionError(from + " does not suit " + to + " in " + scenario.spec);
        }
        var target = to.rank.workspace.message(to.address, to.bytes);
        from.rank.workspace.message(from.address, from.bytes).read(0, target.segment(), target.offset(), to.bytes);
        from.rank.inFlight--;
        to.rank.inFlight--;
        messages++;
        bytes += from.bytes;
        crossings += hostOf[from.rank.number] == hostOf[to.rank.number] ? 0 : 1;
    }

    private final class Rank {
        final int number;
        final Planner planner;
        final Call call = new Call();
        final Workspace workspace = new Workspace(call);
        final Schedule steps = new Schedule();
        final byte[] output;
        long pass;
        int step;
        int inFlight;
        boolean ended;

        Rank(int number, Planner planner) {
            this.number = number;
            this.planner = planner;
            Scenario.Spec spec = scenario.spec;
            Collective collective = spec.collective();
            Datatype type = spec.content().type();
            byte[] expected = scenario.outputs[number];
            output = expected == null ? null : scenario.blank(expected.length / type.size());
            call.collective = collective;
            call.algorithm = Algorithm.valueOf(spec.algorithm().toUpperCase(Locale.ROOT));
            call.in = buffer(scenario.inputs[number], type);
            call.out = buffer(output, type);
            call.request = Buffer.of(scenario.request.clone());
            call.root = spec.root();
            call.tree = spec.tree();
            call.kernel = Scenarios.reduces(collective) ? Kernel.of(spec.content().op, type) : null;
            call.bytes = spec.count() * type.size();
            if (collective.name().endsWith("V") || collective == Collective.REDUCE_SCATTER) {
                call.inBlocks = scenario.inBlocks[number];
                call.outBlocks = scenario.outBlocks[number];
                call.bytes = collective == Collective.REDUCE_SCATTER
                        ? call.in.byteSize()
                        : collective == Collective.ALLGATHERV ? call.outBlocks.total() * type.size() : 0;
            }
            workspace.scratch = MemorySegment.ofArray(new byte[(int) planner.scratchBytes(call)]);
        }

        private static Buffer buffer(byte[] packed, Datatype type) {
            return packed == null ? Call.NONE : Buffer.of(MemorySegment.ofArray(packed), type);
        }

        void advance() {
            for (; step < steps.size() || nextPass(); step++) {
                Schedule.Kind kind = steps.kind(step);
                if (kind == Schedule.Kind.SEND || kind == Schedule.Kind.RECEIVE) {
                    boolean sends = kind == Schedule.Kind.SEND;
                    post(new End(this, sends, steps.address(step), steps.bytes(step)), steps.peer(step));
                } else if (kind != Schedule.Kind.AWAIT) {
                    workspace.perform(steps, step);
                } else if (inFlight > 0) {
                    return;
                }
            }
            ended = true;
        }

        private boolean nextPass() {
            if (pass == planner.passes(call)) {
                return false;
            }
            planner.emit(call, pass++, steps);
            step = 0;
            return true;
        }

        @Override
        public String toString() {
            return "rank " + number;
        }
    }
}
