package dev.gatun.bench.report;

import dev.gatun.transport.Job;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Limits;
import dev.gatun.transport.spi.Probe;
import dev.gatun.transport.spi.TransportProvider;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What Gatun finds in this process, in the shape of its JSON.
 *
 * @param transports best first
 * @param routes how the ranks of a job reach each other; only if there is a job
 */
public record Info(
        int formatVersion,
        String version,
        String java,
        int cpus,
        boolean vectorApi,
        List<Transport> transports,
        @Nullable List<Route> routes,
        List<Setting> settings) {

    /** Raised when a field is removed or changes its meaning. */
    public static final int FORMAT_VERSION = 1;

    /** A transport: the reason if it is unusable, and otherwise its device's details and its limits. */
    public record Transport(
            String name,
            boolean usable,
            @Nullable String reason,
            Map<String, String> details,
            @Nullable Limits limits) {}

    /** The peers that {@code rank} reaches over one transport, and why not over a better one. */
    public record Route(int rank, List<Integer> peers, String transport, String reason) {}

    /** A setting with its present value. */
    public record Setting(String name, String variable, String value, String defaultValue, String description) {}

    /** {@return what this process has} */
    public static Info gather(String version, Settings settings, @Nullable List<Route> routes) {
        return new Info(
                FORMAT_VERSION,
                version,
                Runtime.version() + " on " + System.getProperty("os.name") + " " + System.getProperty("os.arch"),
                Runtime.getRuntime().availableProcessors(),
                ModuleLayer.boot().findModule("jdk.incubator.vector").isPresent(),
                Job.installedTransports().stream()
                        .sorted(Comparator.comparingInt(TransportProvider::priority)
                                .reversed())
                        .map(provider -> probe(provider, settings))
                        .toList(),
                routes,
                Settings.known().stream()
                        .map(known -> new Setting(
                                known.name(),
                                known.variable(),
                                settings.text(known),
                                known.defaultText(),
                                known.description()))
                        .toList());
    }

    private static Transport probe(TransportProvider provider, Settings settings) {
        return switch (provider.probe(settings)) {
            case Probe.Usable found -> new Transport(provider.name(), true, null, found.details(), found.limits());
            case Probe.Unusable missing -> new Transport(provider.name(), false, missing.reason(), Map.of(), null);
        };
    }

    /** {@return every rank's routes} All ranks must call it. */
    public static List<Route> routesOf(Job job) {
        Map<List<String>, Route> mine = new LinkedHashMap<>();
        for (int peer = 0; peer < job.size(); peer++) {
            if (peer != job.rank()) {
                mine.computeIfAbsent(
                                List.of(job.transportTo(peer), job.explainTransportTo(peer)),
                                how -> new Route(job.rank(), new ArrayList<>(), how.getFirst(), how.getLast()))
                        .peers()
                        .add(peer);
            }
        }
        List<Route> all = new ArrayList<>();
        for (byte[] theirs : job.allgather(Json.text(mine.values()).getBytes(StandardCharsets.UTF_8))) {
            all.addAll(List.of(Json.parse(new String(theirs, StandardCharsets.UTF_8), Route[].class)));
        }
        return all;
    }

    /** Prints the same facts for people. */
    public void print(PrintWriter out) {
        out.printf("Gatun %s, Java %s, CPUs: %s, Vector API: %s%n", version, java, cpus, vectorApi ? "on" : "off");
        out.printf("%nTransports, best first%n");
        for (Transport transport : transports) {
            out.printf(
                    "  %-6s %s%n", transport.name(), transport.usable() ? "usable" : "unusable: " + transport.reason());
            facts(transport).forEach((name, value) -> out.printf("           %-20s %s%n", name, value));
        }
        if (routes != null) {
            out.printf("%nPeers%n");
            for (Route route : routes) {
                out.printf(
                        "  rank %s to %s: %s (%s)%n",
                        route.rank(), ranges(route.peers()), route.transport(), route.reason());
            }
        }
        out.printf("%nSettings (variable GATUN_NAME, or property gatun.name)%n");
        for (Setting setting : settings) {
            String changed = setting.value().equals(setting.defaultValue())
                    ? ""
                    : "  (default: " + shown(setting.defaultValue()) + ")";
            out.printf(
                    "  %s = %s%s%n      %s%n", setting.name(), shown(setting.value()), changed, setting.description());
        }
        out.flush();
    }

    private static String shown(String value) {
        return value.isEmpty() ? "(none)" : value;
    }

    private static Map<String, String> facts(Transport transport) {
        Map<String, String> facts = new LinkedHashMap<>(transport.details());
        Limits limits = transport.limits();
        if (limits == null) {
            return facts;
        }
        facts.put(
                "messages",
                "inline to " + limits.maxInlineBytes() + " bytes, eager to " + limits.eagerBytes() + ", at most "
                        + limits.maxSendBytes());
        facts.put(
                "put and get",
                switch (limits.access()) {
                    case NONE -> "emulated over send";
                    case MAPPED -> "by the CPU, through mapped memory";
                    case DEVICE -> "by the device, at most " + limits.maxTransferBytes() + " bytes at once";
                });
        facts.put(
                "get alignment",
                "remote address " + limits.getAlignment().remoteAddress() + ", length "
                        + limits.getAlignment().length() + ", local address "
                        + limits.getAlignment().localAddress());
        facts.put(
                "atomics",
                switch (limits.atomics()) {
                    case NONE -> "emulated over send";
                    case DEVICE -> "atomic with the device's other atomics";
                    case COHERENT -> "atomic with the target's CPU";
                });
        return facts;
    }

    /** {@return ascending ranks as, say, {@code 0,2-7}} */
    public static String ranges(List<Integer> ranks) {
        List<String> runs = new ArrayList<>();
        int start = 0;
        for (int end = 0; end < ranks.size(); end++) {
            if (end + 1 == ranks.size() || ranks.get(end + 1) != ranks.get(end) + 1) {
                runs.add(ranks.get(start) + (start == end ? "" : "-" + ranks.get(end)));
                start = end + 1;
            }
        }
        return String.join(",", runs);
    }
}
