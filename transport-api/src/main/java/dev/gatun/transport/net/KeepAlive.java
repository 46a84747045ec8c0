package dev.gatun.transport.net;

import dev.gatun.transport.Setting;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import jdk.net.ExtendedSocketOptions;

/**
 * Has the kernel notice a cut link. The peer's kernel answers the probes, so a paused process does not look dead. They
 * are sent only while a connection has no unacknowledged data: a busy one needs an idle one beside it.
 */
public final class KeepAlive {
    private static final Duration SHORTEST = Duration.ofSeconds(2);
    private static final int MAX_INTERVAL_SECONDS = 32_767;

    public static final Setting<Duration> LINK_TIMEOUT = new Setting<>(
            "link-timeout",
            "30s",
            "How long the network to another host may be silent before the job fails; at least 2s.",
            KeepAlive::parse);

    private KeepAlive() {}

    /** Makes reads of an idle {@code channel} fail once its link has been down for about {@code timeout}. */
    public static void enable(SocketChannel channel, Duration timeout) throws IOException {
        // The kernel's timers fire up to an eighth late.
        long seconds = Math.max(SHORTEST.toSeconds(), timeout.toSeconds() * 8 / 9);
        int interval = Math.clamp(seconds / 8, 1, MAX_INTERVAL_SECONDS);
        channel.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, interval);
        channel.setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, interval);
        channel.setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, Math.clamp(seconds / interval - 1, 1, Byte.MAX_VALUE));
        channel.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
    }

    private static Duration parse(String text) {
        Duration timeout = Setting.parseDuration(text);
        if (timeout.compareTo(SHORTEST) < 0) {
            throw new IllegalArgumentException("expected at least 2s, since the kernel probes once a second at most");
        }
        return timeout;
    }
}
