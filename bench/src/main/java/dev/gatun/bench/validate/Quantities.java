package dev.gatun.bench.validate;

import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the numbers of the options. Each method throws {@link IllegalArgumentException} saying what it expects. */
public final class Quantities {
    private static final Pattern NUMBER_AND_UNIT = Pattern.compile("(\\d{1,12}(?:\\.\\d*)?|\\.\\d+)\\s*(\\S*)");

    /** Case is all that tells bits from bytes, so only these spellings are safe. */
    private static final Map<String, Double> BANDWIDTH = Map.of(
            "", 1.0, "MB/s", 1.0, "GB/s", 1e3, "Mb/s", 1 / 8.0, "Gb/s", 1e3 / 8, "Mbit/s", 1 / 8.0, "Gbit/s", 1e3 / 8,
            "Mbps", 1 / 8.0, "Gbps", 1e3 / 8);

    private static final Map<String, Double> LATENCY = Map.of("", 1.0, "ns", 1e-3, "us", 1.0, "µs", 1.0, "ms", 1e3);
    private static final Map<String, Double> PERCENT = Map.of("", 0.01, "%", 0.01);

    private Quantities() {}

    /** {@return MB/s} */
    public static double bandwidth(String text) {
        return parse(text, BANDWIDTH, "MB/s, or a rate such as 900MB/s, 10GB/s or 100Gb/s (B is bytes, b bits)");
    }

    /** {@return microseconds} */
    public static double latency(String text) {
        return parse(text.toLowerCase(Locale.ROOT), LATENCY, "microseconds, or a time such as 800ns, 2.5us or 1ms");
    }

    /** {@return a share below 1} A bare 0.2 could mean either, so it is refused. */
    public static double percentage(String text) {
        String expected = "a percentage below 100, such as 20 or 20%";
        double share = parse(text, PERCENT, expected);
        if (share >= 1 || (share > 0 && share < 0.01 && !text.contains("%"))) {
            throw new IllegalArgumentException("expected " + expected);
        }
        return share;
    }

    private static double parse(String text, Map<String, Double> units, String expected) {
        Matcher matcher = NUMBER_AND_UNIT.matcher(text.strip());
        Double unit = matcher.matches() ? units.get(matcher.group(2)) : null;
        if (unit == null) {
            throw new IllegalArgumentException("expected " + expected);
        }
        return Double.parseDouble(matcher.group(1)) * unit;
    }
}
