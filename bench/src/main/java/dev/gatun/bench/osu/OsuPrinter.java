package dev.gatun.bench.osu;

import dev.gatun.bench.data.ElementType;
import dev.gatun.bench.osu.Benchmark.Family;
import dev.gatun.bench.osu.Figures.Figure;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Prints what OSU 7.4 prints, a row at a time. Whatever Gatun adds is a comment line. */
final class OsuPrinter {
    private final PrintWriter out;
    private final Plan plan;
    private final Family family;
    private boolean needsHeadings;

    OsuPrinter(PrintWriter out, Plan plan) {
        this.out = out;
        this.plan = plan;
        family = plan.benchmark().family;
    }

    void title() {
        if (family != Family.PAIRS && family != Family.ONE_SIDED) {
            out.println();
        }
        comment("OSU " + plan.benchmark().title + " v7.4");
        if (family == Family.PAIRS) {
            comment("[ pairs: " + plan.pairs() + " ] [ window size: " + plan.window() + " ]");
        } else if (family == Family.ONE_SIDED) {
            comment("Window creation: MPI_Win_allocate");
            comment("Synchronization: MPI_Win_flush");
        } else if (plan.benchmark() == Benchmark.OSU_IALLREDUCE) {
            comment("Overall = Coll. Init + Compute + MPI_Test + MPI_Wait");
            out.println();
        }
    }

    void startTable(ElementType type) {
        if (family != Family.BARRIER) {
            comment("Datatype: " + type + ".");
        }
        needsHeadings = true;
    }

    void comment(String text) {
        out.println("# " + text);
        out.flush();
    }

    void row(long size, long iterations, List<Figure> leading, @Nullable Boolean valid, List<Figure> percentiles) {
        StringBuilder headings = new StringBuilder();
        StringBuilder cells = new StringBuilder();
        if (family == Family.BARRIER) {
            headings.append("# ").append(leading.getFirst().heading());
            cells.append(format("%17.2f", leading.getFirst().value()));
            append(leading.subList(1, leading.size()), headings, cells);
        } else {
            headings.append(format("%-10s", "# Size"));
            cells.append(format("%-10d", size));
            append(leading, headings, cells);
        }
        if (plan.output().full() && plan.benchmark() != Benchmark.OSU_IALLREDUCE) {
            headings.append(format("%12s", "Iterations"));
            cells.append(format("%12d", iterations));
        }
        if (valid != null) {
            headings.append(format("%18s", "Validation"));
            cells.append(format("%18s", valid ? "Pass" : "Fail"));
        }
        append(percentiles, headings, cells);
        if (needsHeadings) {
            out.println(headings);
            needsHeadings = false;
        }
        out.println(cells);
        out.flush();
    }

    private static void append(List<Figure> figures, StringBuilder headings, StringBuilder cells) {
        for (Figure figure : figures) {
            headings.append(format("%18s", figure.heading()));
            cells.append(format("%18.2f", figure.value()));
        }
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private static String format(String format, Object value) {
        return String.format(Locale.ROOT, format, value);
    }
}
