package dev.gatun.bench.osu;

import dev.gatun.bench.report.Report;
import dev.gatun.collectives.Buffer;
import dev.gatun.collectives.Communicator;
import dev.gatun.collectives.Datatype;
import dev.gatun.collectives.Op;
import dev.gatun.collectives.Tree;
import dev.gatun.transport.GatunException;
import java.io.PrintWriter;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * bcast_tree: a step sends a small request down a k-ary tree and brings the ranks' greatest value back up, so the root
 * cannot start the next before this one is over.
 */
final class TreeRounds implements Steps {
    private static final int ROOT = 0;
    private static final int DEFAULT_CALLS = 100;

    private final Communicator world;
    private final Buffer request;
    private final Buffer mine;
    private final Buffer greatest;
    private final MemorySegment answer;
    private Tree tree = new Tree(2, false);

    TreeRounds(Communicator world) {
        this.world = world;
        request = Buffer.of(world.allocate(Long.BYTES));
        MemorySegment value = world.allocate(Long.BYTES);
        value.set(ValueLayout.JAVA_LONG, 0, world.rank());
        mine = Buffer.of(value, Datatype.INT64);
        answer = world.allocate(Long.BYTES);
        greatest = Buffer.of(answer, Datatype.INT64);
    }

    @Override
    public void step() {
        world.bcastReduce(request, null, mine, greatest, Op.MAX, ROOT, tree);
    }

    @Override
    public boolean isTimed() {
        return world.rank() == ROOT;
    }

    /** Prints two lines for each tree to {@code out}, which holds nothing else, and the rest to {@code notes}. */
    Report.Table run(Plan plan, Pace pace, Consensus consensus, PrintWriter out, PrintWriter notes) {
        Stopwatch stopwatch = new Stopwatch(world, consensus, this, plan);
        List<Tree> trees = plan.collectives().trees();
        Warmup.Outcome warmed = new Warmup(consensus, stopwatch, pace).over(trees, shape -> tree = shape);
        notes.println("# " + warmed.describe());
        notes.flush();
        int calls = Objects.requireNonNullElse(plan.iterations(), DEFAULT_CALLS);
        List<Report.Row> rows = new ArrayList<>();
        for (Tree shape : trees) {
            tree = shape;
            double once = seconds(stopwatch, 1);
            double mean = seconds(stopwatch, calls);
            double reply = shape.reply() ? 1 : 0;
            Map<String, Double> values =
                    Map.of("degree", (double) shape.degree(), "reply", reply, "oneCallSeconds", once, "seconds", mean);
            rows.add(new Report.Row(Long.BYTES, calls, new TreeMap<>(values), null));
            for (double seconds : List.of(once, mean)) {
                out.printf(
                        Locale.ROOT,
                        "procs=%d degree=%d reply=%.0f secs=%f%n",
                        world.size(),
                        shape.degree(),
                        reply,
                        seconds);
            }
            out.flush();
        }
        return new Report.Table(Datatype.INT64.toString(), "seconds", warmed.settled(), rows);
    }

    private double seconds(Stopwatch stopwatch, int calls) {
        answer.fill((byte) -1);
        stopwatch.run(calls);
        long found = answer.get(ValueLayout.JAVA_LONG, 0);
        if (isTimed() && found != world.size() - 1) {
            throw new GatunException(tree + " gave " + found + " as the greatest of " + world.size() + " ranks");
        }
        return stopwatch.timing(calls).mean() / 1e9;
    }
}
