package dev.gatun.bench.report;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * One line of a chart: a table's main figure by message size.
 *
 * @param benchmark OSU's title for the test, such as "MPI Bandwidth Test"
 */
public record Curve(String label, String benchmark, Quantity quantity, SortedMap<Long, Double> points) {

    /** What a curve measures. */
    public enum Quantity {
        BANDWIDTH("bandwidthMBps", "Bandwidth (MB/s)"),
        LATENCY("latencyUs", "Latency (µs)");

        private final String metric;
        final String axis;

        Quantity(String metric, String axis) {
            this.metric = metric;
            this.axis = axis;
        }
    }

    /** {@return a curve for each table of a report} */
    public static List<Curve> of(Report report, String label) {
        List<Curve> curves = new ArrayList<>();
        for (Report.Table table : report.tables()) {
            SortedMap<Long, Double> points = new TreeMap<>();
            for (Report.Row row : table.rows()) {
                points.put(row.size(), row.values().get(table.metric()));
            }
            String name = report.tables().size() > 1 ? label + " " + table.datatype() : label;
            curves.add(new Curve(name, report.title(), quantityOf(table.metric(), report), points));
        }
        return curves;
    }

    private static Quantity quantityOf(String metric, Report report) {
        for (Quantity quantity : Quantity.values()) {
            if (quantity.metric.equals(metric)) {
                return quantity;
            }
        }
        throw new IllegalArgumentException(report.benchmark() + " has no curve over message sizes");
    }

    /**
     * {@return the curves in a file of Gatun's JSON, or of the text that OSU's programs and Gatun print}
     *
     * @throws IllegalArgumentException naming the file, if it holds none that can be drawn
     */
    public static List<Curve> read(Path file, String label) {
        String text = TextFiles.read(file);
        try {
            List<Curve> curves =
                    text.stripLeading().startsWith("{") ? of(Report.parse(text), label) : OsuText.curves(text, label);
            if (curves.stream().allMatch(curve -> curve.drawable().isEmpty())) {
                throw new IllegalArgumentException("no row has a size and a value above 0, as a log scale needs");
            }
            return curves;
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(file + ": " + e.getMessage(), e);
        }
    }

    /** {@return the points that have a place on log scales} */
    SortedMap<Long, Double> drawable() {
        SortedMap<Long, Double> positive = new TreeMap<>(points.tailMap(1L));
        positive.values().removeIf(value -> value <= 0);
        return positive;
    }
}
