package dev.gatun.bench.validate;

import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Limits;
import dev.gatun.transport.spi.Probe;
import dev.gatun.transport.spi.TransportProvider;
import java.io.File;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The environment as one rank sees it, which under a launcher need not be what a login shell sees.
 *
 * @param bootId equal for ranks that share a kernel, and so its CPUs
 * @param cpus those that the rank's thread may run on, such as {@code 0-3,8}
 * @param memlockBytes the limit on locked memory; null if there is none
 * @param memlockExempt whether the rank has the capability to exceed that limit
 * @param rdmaDevices those that the kernel has, usable or not
 */
public record RankFacts(
        int rank,
        String host,
        String bootId,
        String cpus,
        @Nullable Long memlockBytes,
        boolean memlockExempt,
        List<String> rdmaDevices,
        Map<String, Transport> transports) {

    private static final int CAP_IPC_LOCK = 14;

    /** What a probe found: the reason if the transport is unusable, and otherwise whom it reaches and how. */
    public record Transport(
            @Nullable String reason,
            @Nullable String domain,
            Map<String, String> details,
            @Nullable Limits limits) {
        boolean isUsable() {
            return domain != null;
        }
    }

    static RankFacts gather(int rank, Settings settings, List<TransportProvider> providers) {
        Map<String, Transport> transports = new LinkedHashMap<>();
        for (TransportProvider provider : providers) {
            transports.put(
                    provider.name(),
                    switch (provider.probe(settings)) {
                        case Probe.Usable found -> new Transport(null, found.domain(), found.details(), found.limits());
                        case Probe.Unusable missing -> new Transport(missing.reason(), null, Map.of(), null);
                    });
        }
        String memlock = word("/proc/self/limits", "Max locked memory", "unlimited");
        return new RankFacts(
                rank,
                word("/proc/sys/kernel/hostname", "", "unknown"),
                word("/proc/sys/kernel/random/boot_id", "", "unknown"),
                word("/proc/thread-self/status", "Cpus_allowed_list:", "unknown"),
                memlock.equals("unlimited") ? null : Long.valueOf(memlock),
                new BigInteger(word("/proc/self/status", "CapEff:", "0"), 16).testBit(CAP_IPC_LOCK),
                List.of(Objects.requireNonNullElse(new File("/sys/class/infiniband").list(), new String[0])),
                transports);
    }

    /** {@return the word that follows {@code label} at the start of a line} */
    private static String word(String file, String label, String otherwise) {
        try {
            return Files.readAllLines(Path.of(file)).stream()
                    .filter(line -> line.startsWith(label))
                    .map(line -> line.substring(label.length()).strip().replaceFirst("\\s.*", ""))
                    .findFirst()
                    .orElse(otherwise);
        } catch (IOException noProc) {
            return otherwise;
        }
    }

    Transport transport(String name) {
        return transports.getOrDefault(name, new Transport("it is not installed", null, Map.of(), null));
    }

    boolean reaches(RankFacts peer, String transport) {
        return transport(transport).isUsable()
                && Objects.equals(transport(transport).domain, peer.transport(transport).domain);
    }

    boolean sharesKernelWith(RankFacts peer) {
        return bootId.equals(peer.bootId);
    }

    /** {@return what is equal for the ranks of one node} Names alone are not enough, since hosts may share one. */
    String node() {
        return host + " " + bootId + " " + transport("shm").domain;
    }

    /** {@return the rank and its host, for messages} */
    String label() {
        return "rank " + rank + " (" + host + ")";
    }
}
