package dev.gatun.launch.control;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.net.Handshake;
import dev.gatun.transport.net.HandshakeException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/** Finds the hub, or a rank, among the addresses at which it may be, and proves the key to it. */
public final class Dialer {
    static final long CONTROL = 0;
    /** A second connection that stays idle, because the kernel probes no connection that has unacknowledged data. */
    static final long LIFELINE = 1;

    private static final long MAX_PAUSE_MILLIS = 500;

    private final List<InetSocketAddress> addresses;
    private final JobKey key;
    private final boolean hubMayBeLate;
    private final Map<String, String> troubles = new LinkedHashMap<>();
    private final Set<InetSocketAddress> ruledOut = new HashSet<>();

    /**
     * Prepares to call.
     *
     * @param addresses best first; a name is looked up anew on each round, because a new pod's takes time to appear
     * @param hubMayBeLate whether to keep calling an address at which nothing listens
     */
    public Dialer(List<InetSocketAddress> addresses, JobKey key, boolean hubMayBeLate) {
        this.addresses = addresses;
        this.key = key;
        this.hubMayBeLate = hubMayBeLate;
    }

    JobKey key() {
        return key;
    }

    /** {@return a dialer for the address at which {@code channel} found the hub} */
    Dialer sameAs(SocketChannel channel) {
        return new Dialer(List.of((InetSocketAddress) channel.socket().getRemoteSocketAddress()), key, false);
    }

    SocketChannel connect(int rank, long purpose, Duration timeout) {
        Deadline deadline = new Deadline(timeout);
        for (int round = 1; ; round++) {
            List<InetSocketAddress> candidates = resolve();
            for (InetSocketAddress address : candidates) {
                try {
                    if (!ruledOut.contains(address)) {
                        // Each round is more patient, so an address that swallows packets delays the next only a
                        // little.
                        return call(address, rank, purpose, Math.min(deadline.remainingMillis(), 2000 * round));
                    }
                } catch (IOException e) {
                    note(address, e);
                }
            }
            if (Thread.currentThread().isInterrupted()) {
                throw new GatunException("interrupted while joining the job");
            }
            if (!candidates.isEmpty() && ruledOut.containsAll(candidates)) {
                throw new GatunException("rank " + rank + " cannot join its job at " + describeTroubles());
            }
            if (deadline.hasPassed()) {
                throw new GatunException(
                        Deadline.notJoined("rank 0", timeout) + ", or cannot be reached at " + describeTroubles());
            }
            LockSupport.parkNanos(1_000_000 * Math.min(MAX_PAUSE_MILLIS, 5L * round));
        }
    }

    private List<InetSocketAddress> resolve() {
        List<InetSocketAddress> resolved = new ArrayList<>();
        for (InetSocketAddress address : addresses) {
            try {
                InetAddress[] all = address.isUnresolved()
                        ? InetAddress.getAllByName(address.getHostString())
                        : new InetAddress[] {address.getAddress()};
                for (InetAddress each : all) {
                    resolved.add(new InetSocketAddress(each, address.getPort()));
                }
            } catch (UnknownHostException _) {
                troubles.put(describe(address), "unknown host");
            }
        }
        return resolved;
    }

    private void note(InetSocketAddress address, IOException trouble) {
        String text = String.valueOf(trouble.getMessage());
        if (trouble instanceof HandshakeException refusal) {
            if (refusal.reason() == HandshakeException.Reason.OTHER_VERSION) {
                throw new GatunException("cannot join the job: " + text, refusal);
            }
            ruledOut.add(address);
        } else if (trouble instanceof ConnectException && !hubMayBeLate) {
            ruledOut.add(address);
            text += "; the job has ended, or has begun without this process";
        }
        troubles.put(describe(address), text);
    }

    private SocketChannel call(InetSocketAddress address, int rank, long purpose, int millis) throws IOException {
        SocketChannel channel = SocketChannel.open();
        try {
            channel.socket().connect(address, millis);
            if (channel.getLocalAddress().equals(channel.getRemoteAddress())) {
                throw new ConnectException("Connection refused"); // The kernel lent us the very port we are calling.
            }
            channel.socket().setTcpNoDelay(true);
            shakeHands(channel, Handshake.call(key.bytes(), rank, Handshake.ANY_RANK, purpose), millis);
            if (!key.isSecret()) {
                SocketOwners.requireSameUser(channel);
            }
            return channel;
        } catch (IOException | UnsupportedAddressTypeException e) {
            channel.close();
            throw e instanceof IOException io ? io : new IOException("this host has no IPv6", e);
        }
    }

    private static void shakeHands(SocketChannel channel, Handshake handshake, int millis) throws IOException {
        Deadline deadline = new Deadline(Duration.ofMillis(millis));
        channel.configureBlocking(false);
        try (Selector selector = Selector.open()) {
            while (!handshake.advance(channel)) {
                if (deadline.hasPassed() || Thread.currentThread().isInterrupted()) {
                    throw new SocketTimeoutException("connected, but no answer");
                }
                channel.register(selector, handshake.interestOps());
                selector.select(deadline.remainingMillis());
                selector.selectedKeys().clear();
            }
        }
    }

    private String describeTroubles() {
        List<String> each = new ArrayList<>();
        troubles.forEach((address, trouble) -> each.add(address + " (" + trouble + ")"));
        return String.join(", ", each);
    }

    static String describe(InetSocketAddress address) {
        String host = address.getHostString();
        boolean literal6 = address.getAddress() instanceof Inet6Address && host.contains(":");
        return (literal6 ? "[" + host + "]" : host) + ":" + address.getPort();
    }
}
