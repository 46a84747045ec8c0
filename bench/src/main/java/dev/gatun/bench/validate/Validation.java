package dev.gatun.bench.validate;

import static dev.gatun.bench.validate.Finding.ENVIRONMENT;

import dev.gatun.bench.report.Info;
import dev.gatun.transport.GatunException;
import dev.gatun.transport.Job;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Bootstrap;
import dev.gatun.transport.spi.TransportProvider;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One rank's part in {@code gatun validate}. All ranks make the same calls; only rank 0's report is complete. */
public final class Validation {
    private static final String RUN_REMEDY =
            "act on the cause in this message; `gatun info` on that host, and its dmesg, may say more";

    private final Bootstrap launch;
    private final Settings settings;
    private final List<TransportProvider> providers;
    private final Demands demands;
    private final Progress progress;
    private final Stages stages;
    private final Council council;
    private final boolean named;

    private final List<Finding> findings = new ArrayList<>();
    private final List<Link> links = new ArrayList<>();
    private final Map<String, Integer> passes = new LinkedHashMap<>();
    private List<RankFacts> ranks = List.of();
    private List<Info.Route> routes = List.of();
    private List<Integer> crowded = List.of();
    private boolean broken;

    /** Prepares a run over {@code launch}, which the caller closes afterwards. */
    public Validation(
            Bootstrap launch,
            Settings settings,
            List<TransportProvider> providers,
            Demands demands,
            PrintWriter progress) {
        this.launch = launch;
        this.settings = settings;
        this.providers = providers.stream()
                .sorted(Comparator.comparingInt(TransportProvider::priority).reversed())
                .toList();
        this.demands = demands;
        this.progress = new Progress(progress);
        stages = new Stages(launch, demands.timeout().multipliedBy(3));
        council = new Council(launch.rank(), stages::allgather);
        named = !settings.get(Settings.TRANSPORT).equals(Settings.TRANSPORT.defaultText());
    }

    /** {@return the highest of the ranks' statuses, once all have one} After a rank was lost it is at least 1. */
    public int agree(int status) {
        return broken
                ? Math.max(status, 1)
                : council.pool(List.of(status), Integer[].class).stream().reduce(0, Math::max);
    }

    /** Runs every check. A fault becomes a finding, and is not thrown. */
    public ValidationReport run(String version, @Nullable Baseline baseline) {
        Instant started = Instant.now();
        try {
            checkAll(baseline);
            if (baseline != null) {
                findings.addAll(baseline.coverage(links, named));
            }
        } catch (GatunException lostRank) {
            broken = true;
            launch.abort("failed: " + lostRank.getMessage());
            findings.add(Finding.fail(ENVIRONMENT, "run", String.valueOf(lostRank.getMessage()), RUN_REMEDY));
        }
        return new ValidationReport(
                ValidationReport.FORMAT_VERSION,
                version,
                started.toString(),
                Duration.between(started, Instant.now()).toMillis() / 1000.0,
                findings.stream().noneMatch(Finding::isFailure),
                findings,
                links,
                passes,
                ranks,
                routes);
    }

    private void checkAll(@Nullable Baseline baseline) {
        progress.show(ENVIRONMENT, 0, "looking");
        ranks = council.pool(List.of(RankFacts.gather(launch.rank(), settings, providers)), RankFacts[].class);
        Environment environment = new Environment(ranks);
        List<Finding> unjoined = council.pool(inJob(ENVIRONMENT, providers, this::survey), Finding[].class);
        findings.addAll(environment.judge(crowded));
        findings.addAll(unjoined);
        List<String> names = named
                ? List.of(settings.get(Settings.TRANSPORT))
                : council.decide(
                        () -> providers.stream().map(TransportProvider::name).toList(), String[].class);
        List<String> usable = named && !unjoined.isEmpty()
                ? List.of()
                : names.stream().filter(environment::connectsAnyPair).toList();
        LinkJudge judge = new LinkJudge(ranks, crowded, demands, baseline);
        for (String name : names) {
            findings.addAll(environment.device(name, named));
            if (usable.contains(name)) {
                check(name, judge, demands.duration().dividedBy(usable.size()));
            }
        }
    }

    /** Notes what a program would get if it joined as usual. */
    private void survey(Job job) {
        routes = Info.routesOf(job);
        crowded = new Council(job.rank(), job::allgather)
                .pool(job.isCrowded() ? List.of(job.rank()) : List.of(), Integer[].class);
    }

    private void check(String transport, LinkJudge judge, Duration duration) {
        // Lesser transports join the pairs that this one does not reach, such as those on different hosts for shm.
        List<TransportProvider> thisAndLesser = providers.stream()
                .dropWhile(provider -> !provider.name().equals(transport))
                .toList();
        Trial trial = new Trial(transport, judge, progress);
        List<Finding> faults = trial.faults();
        try {
            faults.addAll(inJob(transport, thisAndLesser, job -> trial.run(job, duration)));
            faults = council.pool(faults, Finding[].class);
        } catch (GatunException lostRank) {
            // Without the others' faults, nothing can be said to have passed.
            findings.addAll(faults);
            throw lostRank;
        }
        findings.addAll(trial.findings(faults));
        links.addAll(trial.links());
        passes.put(transport, trial.passes());
    }

    /** Runs {@code body} in a job of its own. {@return the failure of that job, if it began on this rank} */
    private List<Finding> inJob(String scope, List<TransportProvider> transports, Consumer<Job> body) {
        Stages.Stage stage = stages.next();
        GatunException failure = null;
        try (Job job = Job.join(stage, settings, transports)) {
            try {
                body.accept(job);
            } catch (RuntimeException e) {
                job.abort(e);
                throw e;
            }
        } catch (GatunException e) {
            failure = e;
        }
        stage.awaitOthers();
        if (failure == null || stage.hasFailedElsewhereFirst()) {
            return List.of();
        }
        return List.of(Finding.fail(scope, "run", String.valueOf(failure.getMessage()), RUN_REMEDY)
                .about(ranks.get(launch.rank()).label()));
    }
}
