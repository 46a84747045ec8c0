package dev.gatun.bench.report;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The results of one run of a benchmark, in the shape of its JSON.
 *
 * @param transports those between rank 0 and its peers
 * @param options the other choices that bear on the figures
 * @param paths payload bytes of the timed iterations by path, summed over the ranks; only if asked for
 */
public record Report(
        int formatVersion,
        String benchmark,
        String title,
        int ranks,
        List<String> transports,
        String buffers,
        Map<String, Object> options,
        List<Table> tables,
        @Nullable Map<String, Long> paths) {

    /** Raised when a field is removed or changes its meaning. */
    public static final int FORMAT_VERSION = 1;

    /**
     * The results for one datatype.
     *
     * @param metric the key of the main figure in each row's values
     */
    public record Table(String datatype, String metric, boolean jitSettled, List<Row> rows) {}

    /**
     * The results for one size.
     *
     * @param valid whether the data arrived intact; only if it was checked
     */
    public record Row(
            long size,
            long iterations,
            Map<String, Double> values,
            @Nullable Boolean valid) {
        /** {@return whether the data was checked and was wrong} */
        public boolean hasFailed() {
            return Boolean.FALSE.equals(valid);
        }
    }

    /**
     * {@return the report that {@code json} holds}
     *
     * @throws IllegalArgumentException if it is another kind of report, of another version, or incomplete
     */
    static Report parse(String json) {
        int version = Json.parse(json, Versioned.class).formatVersion();
        if (version != FORMAT_VERSION) {
            throw new IllegalArgumentException(
                    version == 0
                            ? "no formatVersion; expected a file from gatun bench --json"
                            : "format version " + version + " is not " + FORMAT_VERSION
                                    + "; use the Gatun that saved it");
        }
        Report report = Json.parse(json, Report.class);
        if (report.title == null
                || report.tables == null
                || !report.tables.stream().allMatch(Report::isComplete)) {
            throw new IllegalArgumentException(
                    "tables are missing or incomplete; expected a file from gatun bench --json");
        }
        return report;
    }

    private record Versioned(int formatVersion) {}

    private static boolean isComplete(@Nullable Table table) {
        return table != null
                && table.rows != null
                && table.rows.stream()
                        .allMatch(row -> row != null && row.values != null && row.values.get(table.metric) != null);
    }

    /** {@return whether any checked data was wrong} */
    public boolean hasFailed() {
        return tables.stream().flatMap(table -> table.rows().stream()).anyMatch(Row::hasFailed);
    }
}
