package dev.gatun.bench.validate;

import dev.gatun.bench.validate.Rounds.Pair;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Holds one transport's links to each other, to the user's limits and to a baseline.
 *
 * @param crowded the ranks that outnumber their CPUs
 */
record LinkJudge(
        List<RankFacts> ranks,
        List<Integer> crowded,
        Demands demands,
        @Nullable Baseline baseline) {
    private static final String CHECK_LINK = "check the cable, the switch port and the link's width and speed"
            + " (ibstat, ethtool, lspci -vv), and that nothing else is loading these hosts";
    private static final String CHECK_NODE =
            "check that host's adapter, its slot (lspci -vv) and its cable, and that" + " nothing else is loading it";

    /**
     * How far a link may fall behind.
     *
     * @param factor how many times slower than its like makes an outlier
     * @param slackMicros the extra latency that never does, such as that of a few more switches
     * @param tolerance the default share of a baseline's speed that may be lost
     */
    private record Leeway(double factor, double slackMicros, double tolerance) {}

    private static final Leeway NETWORK = new Leeway(1.6, 2, 0.25);

    /** Where the scheduler puts two ranks, and which cache they share, changes their speed several times over. */
    private static final Leeway SHARED_CPUS = new Leeway(8, 20, 0.75);

    /** Below this, a change in latency says where the threads ran and no more. */
    private static final double BASELINE_SLACK_MICROS = 0.5;

    /** The findings, and the pairs that they accuse. */
    record Verdict(List<Finding> findings, Set<Pair> suspects) {}

    Verdict judge(String transport, List<Link> links) {
        Verdict verdict = new Verdict(new ArrayList<>(), new HashSet<>());
        outliers(transport, links, verdict);
        for (Link link : links) {
            String breach = shortfall(link, demands.minBandwidth(), demands.maxLatency());
            if (!breach.isEmpty()) {
                accuse(verdict, link, "limits", breach);
            }
            Link saved = baseline == null ? null : baseline.find(link);
            if (saved != null) {
                regression(link, saved, verdict);
            }
        }
        return verdict;
    }

    private void regression(Link link, Link saved, Verdict verdict) {
        double kept = 1 - Objects.requireNonNullElse(demands.tolerance(), leeway(link).tolerance);
        String loss =
                shortfall(link, saved.bandwidthMBps() * kept, saved.latencyMicros() / kept + BASELINE_SLACK_MICROS);
        if (!loss.isEmpty()) {
            accuse(verdict, link, "baseline", loss + "; the baseline has " + speed(saved));
        }
    }

    private void outliers(String transport, List<Link> links, Verdict verdict) {
        Map<Link, String> slow = new LinkedHashMap<>();
        for (List<Link> alike :
                links.stream().collect(Collectors.partitioningBy(this::isLocal)).values()) {
            if (alike.isEmpty()) {
                continue;
            }
            double bandwidth = -typical(alike, link -> -link.bandwidthMBps());
            double latency = typical(alike, Link::latencyMicros);
            for (Link link : alike) {
                Leeway leeway = leeway(link);
                String lag = shortfall(link, bandwidth / leeway.factor, latency * leeway.factor + leeway.slackMicros);
                if (!lag.isEmpty()) {
                    slow.put(link, lag + "; typical is " + Link.latency(latency) + " and " + Link.bandwidth(bandwidth));
                }
            }
        }
        nodes(transport, links, slow.keySet(), verdict);
        slow.forEach((link, lag) -> accuse(verdict, link, "links", lag));
    }

    /** The better quartile, not the median: among four ranks, one bad node spoils half the links. */
    private static double typical(List<Link> links, ToDoubleFunction<Link> lowerIsBetter) {
        return links.stream().mapToDouble(lowerIsBetter).sorted().toArray()[links.size() / 4];
    }

    /** Names each host whose links to other hosts are all slow, and elsewhere each rank whose links are. */
    private void nodes(String transport, List<Link> links, Set<Link> slow, Verdict verdict) {
        Set<String> hosts = new HashSet<>();
        for (RankFacts rank : ranks) {
            if (slow.stream().noneMatch(link -> link.pair().has(rank.rank())) || hosts.contains(rank.node())) {
                continue;
            }
            Predicate<Link> leavesHost = link ->
                    ends(link).filter(end -> end.node().equals(rank.node())).count() == 1;
            String message = null;
            if (areAllSlow(links, leavesHost, slow)) {
                hosts.add(rank.node());
                message = "node " + rank.host() + ", home of rank " + rank.rank()
                        + ": all its links to other nodes are slow";
            } else if (areAllSlow(links, link -> link.pair().has(rank.rank()), slow)) {
                message = rank.label() + ": all its links are slow";
            }
            if (message != null) {
                verdict.findings.add(Finding.fail(transport, "links", message, CHECK_NODE));
            }
        }
    }

    private static boolean areAllSlow(List<Link> links, Predicate<Link> which, Set<Link> slow) {
        List<Link> chosen = links.stream().filter(which).toList();
        return chosen.size() > 1 && slow.containsAll(chosen);
    }

    /** {@return how the link misses the limits, or nothing} */
    private static String shortfall(Link link, double leastBandwidth, double mostLatency) {
        List<String> misses = new ArrayList<>();
        if (link.bandwidthMBps() < leastBandwidth) {
            misses.add("bandwidth " + Link.bandwidth(link.bandwidthMBps()) + " is below "
                    + Link.bandwidth(leastBandwidth));
        }
        if (link.latencyMicros() > mostLatency) {
            misses.add("latency " + Link.latency(link.latencyMicros()) + " is above " + Link.latency(mostLatency));
        }
        return String.join(" and ", misses);
    }

    private void accuse(Verdict verdict, Link link, String check, String how) {
        String pair = ends(link).map(RankFacts::label).collect(Collectors.joining(" and "));
        verdict.findings.add(Finding.fail(link.transport(), check, pair + ": " + how, CHECK_LINK));
        verdict.suspects.add(link.pair());
    }

    private static String speed(Link link) {
        return Link.latency(link.latencyMicros()) + " and " + Link.bandwidth(link.bandwidthMBps());
    }

    private Stream<RankFacts> ends(Link link) {
        return Stream.of(ranks.get(link.from()), ranks.get(link.to()));
    }

    private boolean isLocal(Link link) {
        return ranks.get(link.from()).sharesKernelWith(ranks.get(link.to()));
    }

    private Leeway leeway(Link link) {
        return isLocal(link) || crowded.contains(link.from()) || crowded.contains(link.to()) ? SHARED_CPUS : NETWORK;
    }
}
