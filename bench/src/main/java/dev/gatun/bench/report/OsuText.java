package dev.gatun.bench.report;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the tables that OSU's programs print, of any version, amid whatever else a job wrote to the same file. */
final class OsuText {
    /** A terminal's colour codes, control characters, and the no-break spaces of text copied from a web page. */
    private static final Pattern NOT_TEXT = Pattern.compile("\\e\\[[\\d;]*m|[\\p{Cntrl}\\xA0]");

    private static final Pattern TITLE = Pattern.compile("(?i)#\\s*OSU\\s+(.*?)(\\s+v\\d[\\w.-]*)?");
    private static final Pattern DATATYPE = Pattern.compile("(?i)#\\s*Datatype:\\s*(\\w+).*");
    private static final Pattern HEADINGS = Pattern.compile("(?i)#\\s*Size\\s+(.*)");

    /** Looser than a row, so that a damaged row is refused and not taken for a launcher's chatter. */
    private static final Pattern ROW_LIKE =
            Pattern.compile("(?i)\\d[\\d.,;]*[KMG]?(\\s+[-+]?([\\d.]|nan\\b|inf\\b).*)?");

    private static final Pattern ROW = Pattern.compile("(\\d{1,18})\\s+(\\d{1,18}\\.\\d+)(\\s.*)?");

    private final List<Curve> tables = new ArrayList<>();
    private String title = "";
    private String datatype = "";

    private OsuText() {}

    static List<Curve> curves(String text, String label) {
        OsuText reader = new OsuText();
        int number = 0;
        for (String line : text.lines().toList()) {
            number++;
            try {
                reader.read(NOT_TEXT.matcher(line).replaceAll(" ").strip());
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException("line " + number + ", '" + line.strip() + "': " + e.getMessage(), e);
            }
        }
        if (reader.tables.isEmpty()) {
            throw new IllegalArgumentException("no line starts with '# Size'; expected the UTF-8 output of an OSU"
                    + " benchmark that has sizes, or a file from gatun bench --json");
        }
        return reader.labelled(label);
    }

    private void read(String line) {
        Matcher named = TITLE.matcher(line);
        Matcher typed = DATATYPE.matcher(line);
        Matcher headings = HEADINGS.matcher(line);
        if (named.matches()) {
            title = named.group(1);
            datatype = "";
        } else if (typed.matches()) {
            datatype = typed.group(1);
        } else if (headings.matches()) {
            tables.add(new Curve(datatype, title, quantity(headings.group(1)), new TreeMap<>()));
        } else if (!tables.isEmpty() && ROW_LIKE.matcher(line).matches()) {
            Matcher row = ROW.matcher(line);
            if (!row.matches()) {
                throw new IllegalArgumentException("expected a size in bytes and a value such as 14.83");
            }
            if (tables.getLast().points().put(Long.valueOf(row.group(1)), Double.valueOf(row.group(2))) != null) {
                throw new IllegalArgumentException("the table already has this size; keep one run under each '# Size'");
            }
        }
    }

    private static Curve.Quantity quantity(String headings) {
        String first = headings.toLowerCase(Locale.ROOT).replaceFirst("(?<=\\)|/s)\\s.*", "");
        if (first.contains("mb/s")) {
            return Curve.Quantity.BANDWIDTH;
        }
        if (first.endsWith("(us)")) {
            return Curve.Quantity.LATENCY;
        }
        throw new IllegalArgumentException("expected a first column in MB/s or (us)");
    }

    /** Several tables in one file are told apart by datatype if that is enough, and otherwise by number. */
    private List<Curve> labelled(String label) {
        boolean byType = tables.stream().map(Curve::label).distinct().count() == tables.size();
        List<Curve> curves = new ArrayList<>();
        for (Curve table : tables) {
            String suffix = tables.size() == 1 ? "" : byType ? " " + table.label() : " #" + (curves.size() + 1);
            curves.add(new Curve(label + suffix, table.benchmark(), table.quantity(), table.points()));
        }
        return curves;
    }
}
