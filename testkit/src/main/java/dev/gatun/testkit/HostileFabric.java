package dev.gatun.testkit;

import dev.gatun.transport.Job;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Device;
import dev.gatun.transport.spi.Member;
import dev.gatun.transport.spi.Probe;
import dev.gatun.transport.spi.Receiver;
import dev.gatun.transport.spi.Transport;
import dev.gatun.transport.spi.TransportProvider;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;

/**
 * An in-memory transport for ranks that are threads, which takes every liberty that the transport interface allows
 * and tolerates none from its caller. It refuses calls for no reason, delays messages, moves data only at completion
 * and completes in any order. A broken rule is an {@link AssertionError}, at once and again from {@link #verify}.
 *
 * <p>Its choices follow from a seed, which is printed and which {@code -Dhostile.seed=N} sets; the interleaving of
 * threads does not. Thread-safe: this object's monitor guards whatever two ranks share.
 */
public final class HostileFabric implements TransportProvider {
    private static final long SEED = Long.getLong("hostile.seed", 1005);

    static {
        System.err.println("hostile transport: -Dhostile.seed=" + SEED);
    }

    final HostileRules rules;
    private final List<HostileTransport> transports = new ArrayList<>();
    private final List<AssertionError> violations = new ArrayList<>();
    private final Set<List<Integer>> brokenLinks = new HashSet<>();
    private final Set<Integer> deadRanks = new HashSet<>();
    private int openDevices;
    private long keys;
    private long sentBytes;
    private long putBytes;
    private long gotBytes;

    /** The payload bytes that the fabric has carried, the channel's own messages and widened gets included. */
    public record Traffic(long sent, long put, long got) {}

    /** Makes a fabric that imitates the device {@code rules} describe. */
    public HostileFabric(HostileRules rules) {
        this.rules = rules;
    }

    /** Runs a job on this fabric alone, and then {@link #verify verifies} it. */
    public void run(int ranks, Job.Body<Job> body) {
        Job.runThreads(ranks, Settings.defaults(), List.of(this), body);
        verify();
    }

    /** Checks, once the jobs have ended, that no rule was broken and everything was closed. */
    public synchronized void verify() {
        if (!violations.isEmpty()) {
            throw violations.getFirst();
        }
        require(transports.stream().allMatch(HostileTransport::isClosed), "a transport was never closed");
        require(openDevices == 0, "a device was never closed");
    }

    /** {@return the fabric's own count of what it has carried} */
    public synchronized Traffic traffic() {
        return new Traffic(sentBytes, putBytes, gotBytes);
    }

    /** Breaks the links between two ranks of the job, on every channel, without telling the bootstrap. */
    public synchronized void breakLink(int one, int other) {
        brokenLinks.add(List.of(one, other));
        brokenLinks.add(List.of(other, one));
        wakeAll();
    }

    /** Kills a rank's device: its own calls throw, and its peers' links to it break. */
    public synchronized void kill(int rank) {
        deadRanks.add(rank);
        wakeAll();
    }

    @Override
    public String name() {
        return "hostile";
    }

    @Override
    public int priority() {
        return 1;
    }

    @Override
    public Probe probe(Settings settings) {
        return new Probe.Usable("this JVM", rules.limits(), Map.of("seed", String.valueOf(SEED)));
    }

    @Override
    public synchronized Device open(Member member) {
        openDevices++;
        return new HostileDevice(member.rank());
    }

    synchronized HostileTransport transport(int id) {
        return transports.get(id);
    }

    synchronized boolean isDead(int rank) {
        return deadRanks.contains(rank);
    }

    synchronized boolean isBroken(int one, int other) {
        return isDead(other) || (!brokenLinks.isEmpty() && brokenLinks.contains(List.of(one, other)));
    }

    synchronized long nextKey() {
        return ++keys;
    }

    synchronized void count(long sent, long put, long got) {
        sentBytes += sent;
        putBytes += put;
        gotBytes += got;
    }

    synchronized void wakeAll() {
        transports.forEach(HostileTransport::rouse);
    }

    void require(boolean kept, String otherwise) {
        if (!kept) {
            throw violation(otherwise);
        }
    }

    synchronized AssertionError violation(String what) {
        AssertionError violation = new AssertionError(what + " (-Dhostile.seed=" + SEED + ")");
        violations.add(violation);
        return violation;
    }

    private final class HostileDevice implements Device {
        private final int jobRank;
        private final SplittableRandom random;
        private final List<HostileTransport> opened = new ArrayList<>();
        private boolean closed;

        HostileDevice(int jobRank) {
            this.jobRank = jobRank;
            random = new SplittableRandom(SEED * 1009 + jobRank);
        }

        @Override
        public Transport openTransport(int rank, int size, int reached, Receiver receiver) {
            synchronized (HostileFabric.this) {
                require(!closed, "a transport was opened on a closed device");
                HostileTransport transport = new HostileTransport(
                        HostileFabric.this, transports.size(), jobRank, rank, receiver, random.split());
                transports.add(transport);
                opened.add(transport);
                return transport;
            }
        }

        @Override
        public void close() {
            synchronized (HostileFabric.this) {
                require(!closed, "a device was closed twice");
                require(opened.stream().allMatch(HostileTransport::isClosed), "a device closed before its transports");
                closed = true;
                openDevices--;
            }
        }
    }
}
