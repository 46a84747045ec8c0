package dev.gatun.transport.verbs;

import dev.gatun.transport.Setting;
import dev.gatun.transport.spi.SettingGroup;
import java.time.Duration;
import java.util.List;

/** The settings of the verbs transport. */
public final class VerbsSettings implements SettingGroup {
    static final Setting<String> DEVICE = Setting.text(
            "verbs.device", "auto", "The RDMA device, as mlx5_0 or, with its port, mlx5_0:1; auto takes the best.");
    static final Setting<Integer> GID_INDEX =
            Setting.number("verbs.gid-index", -1, -1, Gid.MAX_INDEX, "The GID to use; -1 chooses for each peer.");
    static final Setting<Integer> PKEY_INDEX = Setting.number(
            "verbs.pkey-index", 0, 0, 0xffff, "The InfiniBand partition, as an index of the port's table.");
    static final Setting<Integer> SERVICE_LEVEL =
            Setting.number("verbs.service-level", 0, 0, 15, "The InfiniBand service level, or the VLAN priority.");
    static final Setting<Integer> TRAFFIC_CLASS =
            Setting.number("verbs.traffic-class", 0, 0, 255, "The traffic class; on RoCE v2, four times the DSCP.");
    static final Setting<Integer> ACK_TIMEOUT = Setting.number(
            "verbs.ack-timeout", 17, 1, 31, "Each of a packet's eight tries waits 4.096 microseconds times 2 to this.");
    static final Setting<Duration> CONNECT_TIMEOUT = Setting.duration(
            "verbs.connect-timeout", "60s", "How long a peer may leave a connection request unanswered.");

    /** For the service loader. */
    public VerbsSettings() {}

    @Override
    public List<Setting<?>> settings() {
        return List.of(DEVICE, GID_INDEX, PKEY_INDEX, SERVICE_LEVEL, TRAFFIC_CLASS, ACK_TIMEOUT, CONNECT_TIMEOUT);
    }
}
