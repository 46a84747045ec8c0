package dev.gatun.transport.ugni;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Device;
import dev.gatun.transport.spi.Member;
import dev.gatun.transport.spi.Probe;
import dev.gatun.transport.spi.TransportProvider;
import java.util.LinkedHashMap;
import java.util.Map;

/** Finds libugni, the job's credentials and the device. */
public final class UgniProvider implements TransportProvider {
    private final Map<String, String> environment;

    /** For {@link java.util.ServiceLoader}. */
    public UgniProvider() {
        this(System.getenv());
    }

    UgniProvider(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public String name() {
        return "ugni";
    }

    @Override
    public int priority() {
        return 60;
    }

    @Override
    public Probe probe(Settings settings) {
        try {
            UgniDevice device = find(settings);
            Map<String, String> details = new LinkedHashMap<>();
            details.put("device", device.model() + " " + device.credentials().device());
            details.put("version", Library.version());
            // Nodes can give one job different tags; it is the cookie's upper half that partitions the network.
            String domain = device.model() + "/" + (device.credentials().cookie() >>> Short.SIZE);
            return new Probe.Usable(domain, device.limits(1), details);
        } catch (GatunException absent) {
            return new Probe.Unusable(String.valueOf(absent.getMessage()));
        }
    }

    @Override
    public Device open(Member member) {
        return find(member.settings());
    }

    private UgniDevice find(Settings settings) {
        Library.load();
        return new UgniDevice(
                Library.model(),
                Credentials.from(environment, Library::tagOf),
                settings.get(UgniSettings.FMA_LIMIT),
                settings.get(UgniSettings.REGISTRATIONS));
    }
}
