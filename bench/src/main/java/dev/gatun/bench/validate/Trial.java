package dev.gatun.bench.validate;

import dev.gatun.bench.validate.Rounds.Pair;
import dev.gatun.collectives.Communicator;
import dev.gatun.transport.Job;
import dev.gatun.transport.spi.Limits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;

/** One rank's part in checking one transport: pass after pass, until the time is up or one finds a fault. */
final class Trial {
    /** How often a link that looks slow is measured again before it is believed. */
    private static final int RETRIES = 6;

    private static final int WARM_ROUNDS = 3;

    private final String transport;
    private final LinkJudge judge;
    private final Progress progress;

    /** What this rank found. Rank 0 alone has the verdicts on links. */
    private final List<Finding> faults = new ArrayList<>();

    /** The checks that have run to their end, and what each covered. */
    private final Map<String, Finding> finished = new LinkedHashMap<>();

    private List<Link> links = List.of();
    private int passes;

    Trial(String transport, LinkJudge judge, Progress progress) {
        this.transport = transport;
        this.judge = judge;
        this.progress = progress;
    }

    List<Finding> faults() {
        return faults;
    }

    /** {@return the latest pass's links} */
    List<Link> links() {
        return links;
    }

    int passes() {
        return passes;
    }

    /** {@return {@code allFaults}, and a pass for every check that ended without any} */
    List<Finding> findings(List<Finding> allFaults) {
        List<Finding> findings = new ArrayList<>();
        Map<String, List<Finding>> byCheck = allFaults.stream()
                .collect(Collectors.groupingBy(Finding::check, LinkedHashMap::new, Collectors.toList()));
        finished.forEach(
                (check, clean) -> findings.addAll(Objects.requireNonNullElse(byCheck.remove(check), List.of(clean))));
        byCheck.values().forEach(findings::addAll);
        return findings;
    }

    void run(Job job, Duration duration) {
        long start = System.nanoTime();
        Demands demands = judge.demands();
        try (Watchdog watchdog = new Watchdog(job, demands.timeout())) {
            watchdog.watch("connecting");
            Rig rig = new Rig(Communicator.open(job), transport, judge.ranks(), demands.effort(), faults);
            Council council = new Council(job.rank(), job::allgather);
            do {
                new Pass(rig, council, watchdog).run();
                passes++;
            } while (!council.any(!faults.isEmpty() || System.nanoTime() - start >= duration.toNanos()));
        }
    }

    private void finish(String check, String covered) {
        finished.put(check, Finding.pass(transport, check, covered));
    }

    private final class Pass {
        private final Rig rig;
        private final Job job;
        private final Council council;
        private final Watchdog watchdog;

        Pass(Rig rig, Council council, Watchdog watchdog) {
            this.rig = rig;
            this.council = council;
            this.watchdog = watchdog;
            job = rig.world.job();
        }

        void run() {
            Windows windows = Windows.open(rig);
            integrity(windows);
            fastPath(windows);
            // A second channel would be polled too, and add to the latency.
            windows.channel().close();
            progress.show(transport, passes, "collectives");
            watchdog.watch("collectives");
            new CollectiveIntegrity(rig, passes).check();
            watchdog.watchOthers();
            job.barrier();
            finish("collectives", "9 collectives at 5 sizes");
            links();
        }

        private void integrity(Windows windows) {
            rounds("integrity", _ -> true, new Integrity(rig, windows, passes)::check);
            String covered = "0 to " + (rig.effort.largeBytes() + 1) + " bytes, offsets 0 to " + (Cases.OFFSETS - 1);
            List.of("send", "put", "get").forEach(check -> finish(check, covered));
            finish("atomics", "fetch-add, swap and compare-swap");
        }

        private void fastPath(Windows windows) {
            Limits promised = rig.ranks.stream()
                    .map(rank -> rank.transport(transport).limits())
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElseThrow();
            if (promised.access() == Limits.Access.NONE) {
                finished.put("rdma path", Finding.skip(transport, "rdma path", "this transport only sends"));
                return;
            }
            rounds("RDMA path", _ -> true, new FastPath(rig, windows, promised)::check);
            finish("rdma path", "large messages go direct, aligned or not");
            finish("unaligned gets", "direct, and no collapse in bandwidth");
        }

        private void links() {
            LinkMeter meter = new LinkMeter(rig);
            Map<Integer, Link> mine = new HashMap<>();
            IntConsumer measure = peer -> mine.merge(peer, meter.measure(peer), Link::best);
            // The compiler is still at work during the first measurements, so a short schedule is run again.
            int repeats = passes == 0 ? Math.ceilDiv(WARM_ROUNDS, Rounds.count(job.size())) : 1;
            for (int repeat = 0; repeat < repeats; repeat++) {
                rounds("links", _ -> true, measure);
            }
            for (int retry = 1; ; retry++) {
                links = bothWays(council.pool(List.copyOf(mine.values()), Link[].class));
                Set<Pair> suspects = Set.copyOf(council.decide(
                        () -> List.copyOf(judge.judge(transport, links).suspects()), Pair[].class));
                if (suspects.isEmpty() || retry > RETRIES) {
                    break;
                }
                LockSupport.parkNanos(rig.effort.pause().toNanos());
                rounds("slow links again", peer -> suspects.contains(Pair.of(job.rank(), peer)), measure);
            }
            if (job.rank() == 0) {
                faults.addAll(judge.judge(transport, links).findings());
            }
            finish(
                    "links",
                    links.size() < 2 ? "one pair, so none to compare it with" : links.size() + " pairs, no outlier");
            if (judge.demands().minBandwidth() > 0
                    || Double.isFinite(judge.demands().maxLatency())) {
                finish("limits", "every link is within them");
            }
            Baseline baseline = judge.baseline();
            if (baseline != null && links.stream().anyMatch(link -> baseline.find(link) != null)) {
                finish("baseline", "no link is slower beyond the tolerance");
            }
        }

        private static List<Link> bothWays(List<Link> directions) {
            return directions.stream().collect(Collectors.toMap(Link::pair, link -> link, Link::with)).values().stream()
                    .sorted(Comparator.comparingInt(Link::from).thenComparingInt(Link::to))
                    .toList();
        }

        /** Runs {@code work} with each wanted peer that this transport reaches, all disjoint pairs at once. */
        private void rounds(String step, IntPredicate wanted, IntConsumer work) {
            int count = Rounds.count(job.size());
            for (int round = 0; round < count; round++) {
                progress.show(transport, passes, step + (count > 1 ? ", round " + (round + 1) + " of " + count : ""));
                int peer = Rounds.partner(job.size(), round, job.rank());
                if (peer != job.rank() && job.transportTo(peer).equals(transport) && wanted.test(peer)) {
                    watchdog.watch(step + " with " + rig.ranks.get(peer).label());
                    work.accept(peer);
                }
                watchdog.watchOthers();
                job.barrier();
            }
        }
    }
}
