package dev.gatun.bench.validate;

import dev.gatun.bench.report.Info;
import java.io.PrintWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The outcome of {@code gatun validate}, in the shape of its JSON.
 *
 * @param started in ISO 8601
 * @param passed whether no finding is a failure
 * @param passes how often the checks ran on each transport
 * @param routes the transports that a program would get
 */
public record ValidationReport(
        int formatVersion,
        String version,
        String started,
        double seconds,
        boolean passed,
        List<Finding> findings,
        List<Link> links,
        Map<String, Integer> passes,
        List<RankFacts> ranks,
        List<Info.Route> routes) {

    /** Raised when a field is removed or changes its meaning. */
    public static final int FORMAT_VERSION = 1;

    /** Prints a short table for people. */
    public void print(PrintWriter out) {
        new Table(this, out).print();
    }

    /** {@return the findings as JUnit XML, with a test case for each check of each scope} */
    public String junitXml() {
        return JunitXml.of(this);
    }

    /** {@return the findings of each check of each scope, in the order that the checks ran} */
    List<List<Finding>> byCheck() {
        return List.copyOf(findings.stream()
                .collect(Collectors.groupingBy(
                        finding -> List.of(finding.scope(), finding.check()), LinkedHashMap::new, Collectors.toList()))
                .values());
    }
}
