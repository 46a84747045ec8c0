package dev.gatun.transport.tcp;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.Setting;
import dev.gatun.transport.Settings;
import dev.gatun.transport.net.HostAddresses;
import dev.gatun.transport.spi.Device;
import dev.gatun.transport.spi.Member;
import dev.gatun.transport.spi.Probe;
import dev.gatun.transport.spi.SettingGroup;
import dev.gatun.transport.spi.TransportProvider;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Provides the transport {@code tcp} and its settings. */
public final class TcpProvider implements TransportProvider, SettingGroup {
    static final Setting<Duration> HANDSHAKE_TIMEOUT = Setting.duration(
            "tcp.handshake-timeout",
            "120s",
            "How long a process that has accepted a connection may take to answer, for instance while it is paused.");

    /** For {@link java.util.ServiceLoader}. */
    public TcpProvider() {}

    @Override
    public String name() {
        return "tcp";
    }

    @Override
    public int priority() {
        return 10;
    }

    @Override
    public Probe probe(Settings settings) {
        try {
            String addresses = HostAddresses.candidates(settings, Optional.empty()).stream()
                    .map(InetAddress::getHostAddress)
                    .collect(Collectors.joining(", "));
            return new Probe.Usable(
                    "ip", TcpTransport.LIMITS, Map.of("addresses", addresses.isEmpty() ? "loopback only" : addresses));
        } catch (GatunException noSuchNetwork) {
            return new Probe.Unusable(String.valueOf(noSuchNetwork.getMessage()));
        }
    }

    @Override
    public Device open(Member member) {
        return new TcpDevice(member);
    }

    @Override
    public List<Setting<?>> settings() {
        return List.of(HANDSHAKE_TIMEOUT);
    }
}
