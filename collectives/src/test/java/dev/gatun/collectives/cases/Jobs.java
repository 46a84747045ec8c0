package dev.gatun.collectives.cases;

import dev.gatun.collectives.Communicator;
import dev.gatun.transport.Job;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Device;
import dev.gatun.transport.spi.Member;
import dev.gatun.transport.spi.Probe;
import dev.gatun.transport.spi.TransportProvider;
import java.util.List;

/** Jobs of threads whose ranks, unlike those of {@link Communicator#runThreads}, have a chosen placement. */
public final class Jobs {
    private Jobs() {}

    /** Ranks with the same number share memory, and others talk over loopback TCP. */
    public static void onHosts(int[] hostOf, Job.Body<Communicator> body) {
        List<TransportProvider> transports = List.of(new Hosted(named("shm"), hostOf), named("tcp"));
        Job.runThreads(hostOf.length, Settings.defaults(), transports, job -> body.run(Communicator.open(job)));
    }

    public static void with(Settings settings, int ranks, Job.Body<Communicator> body) {
        Job.runThreads(ranks, settings, Job.installedTransports(), job -> body.run(Communicator.open(job)));
    }

    private static TransportProvider named(String name) {
        return Job.installedTransports().stream()
                .filter(provider -> provider.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    @SuppressWarnings("ArrayRecordComponent")
    private record Hosted(TransportProvider shm, int[] hostOf) implements TransportProvider {
        @Override
        public String name() {
            return shm.name();
        }

        @Override
        public int priority() {
            return shm.priority();
        }

        @Override
        public Probe probe(Settings settings) {
            // A probe is not told the rank, but the name of its thread ends with it.
            int rank = Integer.parseInt(Thread.currentThread().getName().replaceAll("\\D", ""));
            Probe.Usable real = (Probe.Usable) shm.probe(settings);
            return new Probe.Usable("host " + hostOf[rank], real.limits(), real.details());
        }

        @Override
        public Device open(Member member) {
            return shm.open(member);
        }
    }
}
