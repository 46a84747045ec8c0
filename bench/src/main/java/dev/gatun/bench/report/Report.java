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
    public record Row(long size, long iterations, Map<String, Double> values, @Nullable Boolean valid) {}

    /** {@return whether any checked data was wrong} */
    public boolean hasFailed() {
        return tables.stream().flatMap(table -> table.rows().stream()).anyMatch(row -> Boolean.FALSE.equals(row.valid()));
    }
}
