package dev.gatun.bench.validate;

import dev.gatun.bench.report.Info;
import dev.gatun.bench.validate.Finding.Status;
import java.io.PrintWriter;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.DoubleFunction;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/** The report for people. It stays short however many ranks there are; the JSON has everything. */
record Table(ValidationReport report, PrintWriter out) {
    private static final int MOST_LINES = 6;
    private static final String ROW = "%-12s %-15s %-5s %s%n";

    void print() {
        list(report.ranks(), this::describe);
        list(
                report.routes(),
                route -> "rank " + route.rank() + " to " + Info.ranges(route.peers()) + ": " + route.transport() + " ("
                        + route.reason() + ")");
        out.println();
        report.byCheck().forEach(this::check);
        out.println();
        report.passes().keySet().forEach(this::speeds);
        out.printf(
                Locale.ROOT,
                "%s: %s, %s, %.1f s%n",
                report.passed() ? "PASSED" : "FAILED",
                count(Status.FAIL, "failure"),
                count(Status.WARN, "warning"),
                report.seconds());
        out.flush();
    }

    private <T> void list(List<T> items, Function<T, String> line) {
        items.stream().limit(MOST_LINES).map(line).forEach(out::println);
        if (items.size() > MOST_LINES) {
            out.println(more(items));
        }
    }

    private static String more(List<?> items) {
        return "and " + (items.size() - MOST_LINES) + " more, which --json lists";
    }

    private String describe(RankFacts rank) {
        StringBuilder text = new StringBuilder(rank.label() + ": CPUs " + rank.cpus());
        rank.transports().forEach((name, transport) -> {
            if (transport.details().containsKey("device")) {
                text.append(transport.details().entrySet().stream()
                        .map(detail -> detail.getKey() + " " + detail.getValue())
                        .collect(Collectors.joining("; ", System.lineSeparator() + "  " + name + ": ", "")));
            }
        });
        return text.toString();
    }

    private void check(List<Finding> findings) {
        List<Finding> shown = findings.stream()
                .sorted(Comparator.comparing(Finding::status).reversed())
                .limit(MOST_LINES)
                .toList();
        for (Finding finding : shown) {
            String status = finding.remedy() == null
                    ? finding.status().name().toLowerCase(Locale.ROOT)
                    : finding.status().name();
            out.printf(ROW, finding.scope(), finding.check(), status, finding.message());
        }
        if (findings.size() > MOST_LINES) {
            out.printf(ROW, "", "", "", more(findings));
        }
        shown.stream()
                .map(Finding::remedy)
                .filter(Objects::nonNull)
                .distinct()
                .forEach(remedy -> out.printf(ROW, "", "", "", "-> " + remedy));
    }

    private void speeds(String transport) {
        List<Link> links = report.links().stream()
                .filter(link -> link.transport().equals(transport))
                .toList();
        int passes = report.passes().getOrDefault(transport, 0);
        if (!links.isEmpty()) {
            out.printf(
                    "%-6s latency %s, bandwidth %s%s%n",
                    transport,
                    range(links, Link::latencyMicros, Link::latency),
                    range(links, Link::bandwidthMBps, Link::bandwidth),
                    passes > 1 ? ", in the last of " + passes + " passes" : "");
        }
    }

    private static String range(List<Link> links, ToDoubleFunction<Link> figure, DoubleFunction<String> format) {
        double[] sorted = links.stream().mapToDouble(figure).sorted().toArray();
        return format.apply(sorted[0]) + (sorted.length == 1 ? "" : " to " + format.apply(sorted[sorted.length - 1]));
    }

    private String count(Status status, String noun) {
        long count = report.findings().stream()
                .filter(finding -> finding.status() == status)
                .count();
        return count + " " + noun + (count == 1 ? "" : "s");
    }
}
