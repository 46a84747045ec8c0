package dev.gatun.launch.join;

import dev.gatun.launch.control.Dialer;
import dev.gatun.launch.control.Hub;
import dev.gatun.launch.control.HubLink;
import dev.gatun.launch.control.HubLink.Host;
import dev.gatun.launch.control.JobKey;
import dev.gatun.launch.control.SingleRank;
import dev.gatun.transport.GatunException;
import dev.gatun.transport.Settings;
import dev.gatun.transport.net.HostAddresses;
import dev.gatun.transport.net.KeepAlive;
import dev.gatun.transport.spi.Bootstrap;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** One rank's way to the hub: at an address that all ranks were told, or at one that a process manager carries. */
public final class Meeting {
    private static final int MIN_SECRET_BYTES = 16;
    private static final String MAKE_SECRET = "give every rank the same one in GATUN_SECRET or GATUN_SECRET_FILE, such"
            + " as the output of 'openssl rand -hex 32'";

    private final int rank;
    private final int size;
    private final Settings settings;

    /** Throws {@link GatunException} if there is no such rank. */
    public Meeting(int rank, int size, Settings settings) {
        if (size < 1 || size > LaunchSettings.MAX_RANKS) {
            throw new GatunException("a job has 1 to " + LaunchSettings.MAX_RANKS + " ranks, not " + size);
        }
        if (rank < 0 || rank >= size) {
            throw new GatunException("there is no rank " + rank + " in a job of " + size + "; ranks count from 0");
        }
        this.rank = rank;
        this.size = size;
        this.settings = settings;
    }

    /** Joins at an address on rank 0's host. An empty secret confines the job to loopback and to this user. */
    public Bootstrap at(InetSocketAddress address, byte[] secret, String jobName) {
        if (size == 1) {
            return new SingleRank();
        }
        if (secret.length > 0 && secret.length < MIN_SECRET_BYTES) {
            throw new GatunException("a secret of under " + MIN_SECRET_BYTES + " bytes can be guessed; " + MAKE_SECRET);
        }
        JobKey key = JobKey.of(secret, jobName);
        InetSocketAddress target = key.isSecret() ? address : requireLoopback(address);
        if (rank > 0) {
            return join(new Dialer(List.of(target), key, true), new Host.RankZero());
        }
        InetSocketAddress local = key.isSecret() ? listeningAddress(target) : target;
        return host(listen(local, key), local, key);
    }

    /** Joins the hub of the local launcher. */
    Bootstrap atLauncher(int port, String secret, Runnable onLoss) {
        return join(new Dialer(List.of(loopback(port)), JobKey.of(secret), false), new Host.Launcher(onLoss));
    }

    /** Rank 0 makes up a secret and a port, and the process manager carries them to the rest. */
    Bootstrap through(ProcessManager manager) {
        if (size == 1) {
            return new SingleRank();
        }
        if (rank > 0) {
            Invitation invitation = Invitation.parse(manager.fetch());
            return join(new Dialer(invitation.addresses(), JobKey.of(invitation.secret()), false), new Host.RankZero());
        }
        List<InetAddress> candidates =
                manager.isOneHost() ? List.of() : HostAddresses.candidates(settings, Optional.empty());
        InetSocketAddress local = candidates.isEmpty() ? loopback(0) : new InetSocketAddress(0);
        String secret = JobKey.randomText();
        Hub hub = listen(local, JobKey.of(secret));
        List<InetSocketAddress> addresses = new ArrayList<>();
        for (InetAddress candidate : candidates.isEmpty() ? List.of(local.getAddress()) : candidates) {
            addresses.add(new InetSocketAddress(candidate, hub.port()));
        }
        try {
            manager.publish(new Invitation(secret, addresses).text());
        } catch (RuntimeException e) {
            hub.close();
            throw e;
        }
        return host(hub, local, JobKey.of(secret));
    }

    private Hub listen(InetSocketAddress address, JobKey key) {
        return Hub.listen(address, size, key, settings, new Hub.Supervisor() {});
    }

    private Bootstrap host(Hub hub, InetSocketAddress bound, JobKey key) {
        InetSocketAddress own = bound.getAddress().isAnyLocalAddress()
                ? loopback(hub.port())
                : new InetSocketAddress(bound.getAddress(), hub.port());
        hub.start();
        try {
            return join(new Dialer(List.of(own), key, false), new Host.Here(hub));
        } catch (RuntimeException e) {
            hub.close();
            throw e;
        }
    }

    private Bootstrap join(Dialer dialer, Host host) {
        return HubLink.join(
                dialer,
                rank,
                size,
                host,
                settings.get(LaunchSettings.JOIN_TIMEOUT),
                settings.get(KeepAlive.LINK_TIMEOUT));
    }

    /** What a name means here says little: many hosts map their own to loopback, and a service's belongs to no host. */
    private static InetSocketAddress listeningAddress(InetSocketAddress address) {
        String host = address.getHostString();
        if (host.equalsIgnoreCase("localhost")) {
            return requireLoopback(address);
        }
        try {
            InetAddress literal = InetAddress.ofLiteral(host);
            if (HostAddresses.isLocal(literal)) {
                return new InetSocketAddress(literal, address.getPort());
            }
        } catch (IllegalArgumentException _) {
            // A name.
        }
        return new InetSocketAddress(address.getPort());
    }

    private static InetSocketAddress requireLoopback(InetSocketAddress address) {
        try {
            InetAddress host =
                    address.isUnresolved() ? InetAddress.getByName(address.getHostString()) : address.getAddress();
            if (host.isLoopbackAddress()) {
                return new InetSocketAddress(host, address.getPort());
            }
        } catch (UnknownHostException _) {
            // Then it is not this host's loopback.
        }
        throw new GatunException(
                "a rendezvous at " + address.getHostString() + ", beyond loopback, needs a secret; " + MAKE_SECRET);
    }

    private static InetSocketAddress loopback(int port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }
}
