package dev.gatun.transport.verbs;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Device;
import dev.gatun.transport.spi.Member;
import dev.gatun.transport.spi.Probe;
import dev.gatun.transport.spi.TransportProvider;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;

/** The transport named {@code verbs}: InfiniBand and RoCE through libibverbs, which is loaded when first probed. */
public final class VerbsProvider implements TransportProvider {
    private final Supplier<Verbs> library;

    /** For the service loader. */
    public VerbsProvider() {
        this(NativeVerbs::load);
    }

    VerbsProvider(Supplier<Verbs> library) {
        this.library = library;
    }

    @Override
    public String name() {
        return "verbs";
    }

    @Override
    public int priority() {
        return 50;
    }

    @Override
    public Probe probe(Settings settings) {
        try (Adapter adapter = new Adapter(library.get(), settings)) {
            Port port = adapter.port;
            String domain = port.isInfiniBand()
                    ? "InfiniBand subnet " + Long.toHexString(port.bestGid().prefix())
                    : "RoCE";
            return new Probe.Usable(domain, VerbsDevice.findLimits(adapter), details(adapter));
        } catch (GatunException e) {
            return new Probe.Unusable(String.valueOf(e.getMessage()));
        }
    }

    private static Map<String, String> details(Adapter adapter) {
        Port port = adapter.port;
        Map<String, String> details = new LinkedHashMap<>();
        details.put("device", port.toString());
        details.put("port state", "active");
        details.put(
                "link",
                (port.isInfiniBand() ? "InfiniBand, LID " + port.lid() : "RoCE") + ", " + port.gigabits() + " Gb/s");
        details.put("MTU", String.valueOf(port.mtuBytes()));
        details.put("GID", port.bestGid().toString());
        details.put("read depth", String.valueOf(port.capabilities().readsIssued()));
        details.put("locked-memory limit", adapter.describeLockedMemoryLimit());
        return details;
    }

    @Override
    public Device open(Member member) {
        return new VerbsDevice(library.get(), member);
    }
}
