package dev.gatun.bench.validate;

import dev.gatun.bench.report.Json;
import dev.gatun.bench.report.TextFiles;
import dev.gatun.bench.validate.Rounds.Pair;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The links of a saved report. */
public final class Baseline {
    private static final String EXPECTED = "expected a file from gatun validate --json";

    private record Saved(int formatVersion, @Nullable List<@Nullable Link> links) {}

    private record Version(int formatVersion) {}

    private record Key(String transport, Pair pair) {
        Key(Link link) {
            this(link.transport(), link.pair());
        }
    }

    private final Map<Key, Link> links = new LinkedHashMap<>();

    private Baseline(String json) {
        Version version = json.isBlank() ? null : Json.parse(json, Version.class);
        if (version == null || version.formatVersion == 0) {
            throw new IllegalArgumentException("no formatVersion; " + EXPECTED);
        }
        if (version.formatVersion != ValidationReport.FORMAT_VERSION) {
            throw new IllegalArgumentException("format version " + version.formatVersion + " is not "
                    + ValidationReport.FORMAT_VERSION + "; save a new baseline with this Gatun");
        }
        List<@Nullable Link> saved = Json.parse(json, Saved.class).links;
        if (saved == null || saved.isEmpty()) {
            throw new IllegalArgumentException("no links; " + EXPECTED);
        }
        for (Link link : saved) {
            String which = "link " + (links.size() + 1);
            if (link == null || !isComplete(link)) {
                throw new IllegalArgumentException(
                        which + " needs a transport, two ranks, and a latencyMicros and bandwidthMBps above 0");
            }
            if (links.put(new Key(link), link) != null) {
                throw new IllegalArgumentException(which + " repeats an earlier one; remove either");
            }
        }
    }

    private static boolean isComplete(Link link) {
        return link.transport() != null
                && link.pair().low() >= 0
                && link.from() != link.to()
                && link.latencyMicros() > 0
                && link.bandwidthMBps() > 0;
    }

    /**
     * {@return the baseline in {@code file}}
     *
     * @throws IllegalArgumentException if it is not a report of a run on as many ranks
     */
    public static Baseline read(Path file, int ranks) {
        String json = TextFiles.read(file);
        try {
            Baseline baseline = new Baseline(json);
            int needed = 1
                    + baseline.links.keySet().stream()
                            .mapToInt(key -> key.pair.high())
                            .max()
                            .orElseThrow();
            if (needed != ranks) {
                throw new IllegalArgumentException(
                        "it has " + needed + " ranks and this run has " + ranks + "; run on as many, placed alike");
            }
            return baseline;
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("--baseline " + file + ": " + e.getMessage(), e);
        }
    }

    @Nullable
    Link find(Link link) {
        return links.get(new Key(link));
    }

    /** {@return the findings on links that only one side has} Naming one transport excuses the others. */
    List<Finding> coverage(List<Link> measured, boolean oneWasNamed) {
        Set<Key> present = measured.stream().map(Key::new).collect(Collectors.toSet());
        Set<String> checked = measured.stream().map(Link::transport).collect(Collectors.toSet());
        List<Finding> findings = new ArrayList<>();
        links.keySet().stream()
                .filter(key -> !present.contains(key) && (!oneWasNamed || checked.contains(key.transport)))
                .collect(Collectors.groupingBy(Key::transport, LinkedHashMap::new, Collectors.toList()))
                .forEach((transport, lost) -> findings.add(Finding.fail(
                        transport,
                        "baseline",
                        lost.size() + " of its links could not be measured, first between ranks "
                                + lost.getFirst().pair.low() + " and "
                                + lost.getFirst().pair.high(),
                        "see this transport's other findings, and place the ranks as the baseline did")));
        if (!measured.isEmpty() && present.stream().noneMatch(links::containsKey)) {
            findings.add(Finding.fail(
                    measured.getFirst().transport(),
                    "baseline",
                    "it has none of the links that were measured",
                    "save a baseline with the same --transport"));
        }
        return findings;
    }
}
