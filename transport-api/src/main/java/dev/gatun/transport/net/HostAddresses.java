package dev.gatun.transport.net;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.Setting;
import dev.gatun.transport.Settings;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * The addresses at which other hosts may reach this one. They come from the interfaces, never from the host's name,
 * which often resolves to loopback. Each is only a candidate: a {@link Handshake} shows who is really there.
 */
public final class HostAddresses {
    /** More than this are not worth publishing to every rank. */
    public static final int MAX_CANDIDATES = 8;

    public static final Setting<List<NetworkRule>> NETWORK = new Setting<>(
            "network",
            "",
            "The interfaces or subnets for TCP between hosts, best first, such as ib0,10.1.0.0/16; empty tries all.",
            NetworkRule::parseAll);

    /** Tried last but not banned, since inside a container such a name can be the only way out. */
    private static final List<String> BRIDGES =
            List.of("docker", "virbr", "br-", "veth", "cni", "podman", "lxcbr", "lxdbr", "flannel", "kube-", "vmnet");

    /** An address and the name of its interface. */
    record Local(String name, InetAddress address) {
        @Override
        public String toString() {
            return name + " " + address.getHostAddress();
        }
    }

    private HostAddresses() {}

    /**
     * {@return the candidates, best first} Loopback is among them only if the setting names it.
     *
     * @param proven an address that is known to have reached another rank
     * @throws GatunException if {@link #NETWORK} is set and matches nothing here
     */
    public static List<InetAddress> candidates(Settings settings, Optional<InetAddress> proven) {
        return choose(locals(), settings, proven);
    }

    /** {@return whether {@code address} belongs to this host, so that connecting to it cannot leave the host} */
    public static boolean isLocal(InetAddress address) {
        try {
            return address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null;
        } catch (SocketException _) {
            return false;
        }
    }

    static List<InetAddress> choose(List<Local> locals, Settings settings, Optional<InetAddress> proven) {
        List<Local> ranked = new ArrayList<>(locals);
        // Such an address means nothing without the caller's own name for the link.
        ranked.removeIf(local ->
                local.address() instanceof Inet6Address && local.address().isLinkLocalAddress());
        ranked.sort(Comparator.comparingInt(local -> demerits(local, proven)));
        List<NetworkRule> rules = settings.get(NETWORK);
        List<Local> chosen = new ArrayList<>();
        if (rules.isEmpty()) {
            ranked.stream()
                    .filter(local -> !local.address().isLoopbackAddress())
                    .forEach(chosen::add);
        }
        for (NetworkRule rule : rules) {
            ranked.stream()
                    .filter(local -> rule.matches(local.name(), local.address()))
                    .forEach(chosen::add);
        }
        if (chosen.isEmpty() && !rules.isEmpty()) {
            throw new GatunException(NETWORK.variable() + " is '" + settings.text(NETWORK)
                    + "', which matches none of this host's addresses: " + ranked);
        }
        return chosen.stream()
                .map(Local::address)
                .distinct()
                .limit(MAX_CANDIDATES)
                .toList();
    }

    private static int demerits(Local local, Optional<InetAddress> proven) {
        InetAddress address = local.address();
        boolean bridge = BRIDGES.stream().anyMatch(local.name()::startsWith);
        return (bridge || address.isLinkLocalAddress() ? 4 : 0)
                + (proven.equals(Optional.of(address)) ? 0 : 2)
                + (address instanceof Inet6Address ? 1 : 0);
    }

    private static List<Local> locals() {
        List<Local> locals = new ArrayList<>();
        try {
            List<NetworkInterface> interfaces = Collections.list(NetworkInterface.getNetworkInterfaces());
            interfaces.sort(Comparator.comparingInt(NetworkInterface::getIndex));
            for (NetworkInterface each : interfaces) {
                if (isUp(each)) {
                    each.inetAddresses().forEach(address -> locals.add(new Local(each.getName(), address)));
                }
            }
        } catch (SocketException _) {
            // The JDK's way to say that no interface has an address.
        }
        return locals;
    }

    private static boolean isUp(NetworkInterface each) {
        try {
            return each.isUp();
        } catch (SocketException removedMeanwhile) {
            return false;
        }
    }
}
