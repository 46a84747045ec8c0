package dev.gatun.transport.verbs;

import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_LINK_LAYER_ETHERNET;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_PORT_ACTIVE;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_QPF_GRH_REQUIRED;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.Settings;
import dev.gatun.transport.verbs.bindings.ibv_device_attr;
import dev.gatun.transport.verbs.bindings.ibv_gid_entry;
import dev.gatun.transport.verbs.bindings.ibv_port_attr;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Surveys the host's RDMA ports and picks one. */
final class Ports {
    /** InfiniBand, then RoCE that can be routed, in either family, then the rest; among equals, the fastest. */
    private static final Comparator<Port> BEST_FIRST = Comparator.<Port, Gid.Kind>comparing(
                    port -> port.bestGid().kind() == Gid.Kind.IPV6
                            ? Gid.Kind.IPV4
                            : port.bestGid().kind())
            .thenComparing(Port::gigabits, Comparator.reverseOrder());

    /** By the bit that is set in {@code active_width} and in {@code active_speed}. */
    private static final int[] LANES = {1, 4, 8, 12, 2};

    private static final double[] LANE_GIGABITS = {2.5, 5, 10, 10, 14, 25, 50, 100};

    private static final String[] STATES = {"in no state", "down", "waiting for a subnet manager", "armed, not active"};

    private final int gidIndex;
    private final List<Port> usable = new ArrayList<>();
    private final List<String> passedOver = new ArrayList<>();

    private Ports(int gidIndex) {
        this.gidIndex = gidIndex;
    }

    /** {@return the best port that the settings allow} Otherwise throws, saying what is wrong with each. */
    static Port choose(Verbs verbs, Settings settings) {
        List<String> devices = verbs.devices();
        if (devices.isEmpty()) {
            throw new GatunException("there is no RDMA device; load the adapter's driver and ib_uverbs, install its"
                    + " provider library, and in a container pass in /dev/infiniband");
        }
        String typed = settings.get(VerbsSettings.DEVICE);
        String[] wanted = typed.split("\\s*:\\s*", 2);
        boolean any = typed.equalsIgnoreCase(VerbsSettings.DEVICE.defaultText());
        Ports ports = new Ports(settings.get(VerbsSettings.GID_INDEX));
        for (String device : devices) {
            if (any || device.equalsIgnoreCase(wanted[0])) {
                try (Verbs.Context context = verbs.open(device)) {
                    ports.survey(device, context, wanted.length == 2 ? wanted[1] : "");
                } catch (CallFailed e) {
                    ports.passedOver.add(device + ": " + e.getMessage());
                }
            }
        }
        if (ports.usable.isEmpty() && ports.passedOver.isEmpty()) {
            throw new GatunException(VerbsSettings.DEVICE.variable() + " is '" + typed
                    + "', but there is no such device or port; the devices are " + String.join(", ", devices));
        }
        return ports.usable.stream()
                .min(BEST_FIRST)
                .orElseThrow(() -> new GatunException(String.join("; ", ports.passedOver)));
    }

    private void survey(String device, Verbs.Context context, String wantedPort) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_device_attr.allocate(arena);
            context.queryDevice(attributes);
            Capabilities capabilities = Capabilities.of(attributes);
            if (!context.speaksInfiniBand() || capabilities.readsIssued() < 1 || capabilities.readsServed() < 1) {
                passedOver.add(device + " is not an InfiniBand or RoCE device with RDMA reads");
                return;
            }
            for (int number = 1; number <= Byte.toUnsignedInt(ibv_device_attr.phys_port_cnt(attributes)); number++) {
                if (wantedPort.isEmpty() || wantedPort.equals(String.valueOf(number))) {
                    surveyPort(device, number, capabilities, context, arena);
                }
            }
        }
    }

    private void surveyPort(String device, int number, Capabilities capabilities, Verbs.Context context, Arena arena) {
        String name = device + ":" + number;
        MemorySegment port = ibv_port_attr.allocate(arena);
        context.queryPort(number, port);
        int state = ibv_port_attr.state(port);
        if (state < IBV_PORT_ACTIVE()) {
            passedOver.add(name + " is " + STATES[state] + "; check the link with ibv_devinfo");
            return;
        }
        Map<Gid.Kind, Gid> firsts = new EnumMap<>(Gid.Kind.class);
        MemorySegment entry = ibv_gid_entry.allocate(arena);
        for (int index = 0; index < Math.min(ibv_port_attr.gid_tbl_len(port), Gid.MAX_INDEX + 1); index++) {
            if ((gidIndex < 0 || index == gidIndex) && context.queryGid(number, index, entry)) {
                Gid gid = Gid.of(index, entry);
                if (gid.suffix() != 0 || gid.prefix() != 0) {
                    firsts.putIfAbsent(gid.kind(), gid);
                }
            }
        }
        if (firsts.isEmpty()) {
            passedOver.add(
                    gidIndex < 0
                            ? name + " has no GID; give its network interface an address"
                            : name + " has no GID at index " + gidIndex + "; unset "
                                    + VerbsSettings.GID_INDEX.variable() + ", or see ibv_devinfo -v");
            return;
        }
        usable.add(new Port(
                device,
                number,
                capabilities,
                Short.toUnsignedInt(ibv_port_attr.lid(port)),
                ibv_port_attr.active_mtu(port),
                Integer.toUnsignedLong(ibv_port_attr.max_msg_sz(port)),
                gigabits(port),
                ibv_port_attr.link_layer(port) == IBV_LINK_LAYER_ETHERNET()
                        || (ibv_port_attr.flags(port) & IBV_QPF_GRH_REQUIRED()) != 0,
                List.copyOf(firsts.values())));
    }

    private static int gigabits(MemorySegment port) {
        int width = Integer.numberOfTrailingZeros(ibv_port_attr.active_width(port));
        int speed = Integer.numberOfTrailingZeros(ibv_port_attr.active_speed(port));
        return width < LANES.length && speed < LANE_GIGABITS.length ? (int) (LANES[width] * LANE_GIGABITS[speed]) : 0;
    }
}
