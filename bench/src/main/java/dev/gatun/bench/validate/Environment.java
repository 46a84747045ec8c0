package dev.gatun.bench.validate;

import static dev.gatun.bench.validate.Finding.ENVIRONMENT;

import dev.gatun.bench.report.Info;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Judges what the ranks found around them. Ranks with the same finding share one line. */
record Environment(List<RankFacts> ranks) {
    /** Enough for a few channels and this command's own buffers. */
    private static final long VERBS_MEMLOCK_BYTES = 64 << 20;

    private static final long KERNEL_DEFAULT_MEMLOCK_BYTES = 8 << 20;
    private static final String RAISE_MEMLOCK = "remove the limit: `ulimit -l unlimited`, memlock in"
            + " /etc/security/limits.conf, LimitMEMLOCK=infinity for slurmd, or `docker run --ulimit memlock=-1`";

    /** {@return the findings that concern no one transport} {@code crowded} ranks outnumber their CPUs. */
    List<Finding> judge(List<Integer> crowded) {
        return Stream.of(byRank(Environment::memlock), affinity(crowded), byRank(this::singleCopy))
                .flatMap(List::stream)
                .toList();
    }

    private static Finding memlock(RankFacts rank) {
        Long limit = rank.memlockBytes();
        if (limit == null) {
            return Finding.pass(ENVIRONMENT, "memlock", "no limit on locked memory");
        }
        String state = "locked memory is limited to " + limit / 1024 + " KiB";
        if (rank.rdmaDevices().isEmpty() && !rank.transport("verbs").isUsable()) {
            return limit < KERNEL_DEFAULT_MEMLOCK_BYTES
                    ? Finding.warn(ENVIRONMENT, "memlock", state + ", too little if RDMA is added", RAISE_MEMLOCK)
                    : Finding.pass(ENVIRONMENT, "memlock", state + ", and no verbs device needs more");
        }
        if (rank.memlockExempt()) {
            return Finding.warn(ENVIRONMENT, "memlock", state + " for users without CAP_IPC_LOCK", RAISE_MEMLOCK);
        }
        return limit < VERBS_MEMLOCK_BYTES
                ? Finding.fail(ENVIRONMENT, "memlock", state + ", too little for RDMA", RAISE_MEMLOCK)
                : Finding.warn(ENVIRONMENT, "memlock", state + ", which bounds RDMA buffers", RAISE_MEMLOCK);
    }

    private List<Finding> affinity(List<Integer> crowded) {
        if (crowded.isEmpty()) {
            return List.of(Finding.pass(ENVIRONMENT, "affinity", "there is a CPU for every rank"));
        }
        return List.of(Finding.warn(
                ENVIRONMENT,
                "affinity",
                name(crowded.stream().map(ranks::get).toList()) + ": more ranks than CPUs, so timings are pessimistic",
                "start fewer ranks on a host, or widen their binding (srun --cpu-bind, mpirun --bind-to, taskset)"));
    }

    private Finding singleCopy(RankFacts rank) {
        RankFacts.Transport shm = rank.transport("shm");
        if (!shm.isUsable()) {
            return Finding.warn(
                    ENVIRONMENT,
                    "shared memory",
                    "there is none, and so no single-copy access: " + shm.reason(),
                    "mend that cause, or ranks on one host will use the network");
        }
        return ranks.stream()
                        .filter(peer ->
                                rank.sharesKernelWith(peer) && rank.host().equals(peer.host()))
                        .allMatch(peer -> rank.reaches(peer, "shm"))
                ? Finding.pass(ENVIRONMENT, "shared memory", "single-copy access to every rank of the same host")
                : Finding.warn(
                        ENVIRONMENT,
                        "shared memory",
                        "no single-copy access to some ranks of the same host",
                        "run them as one user, in one PID namespace and one user namespace");
    }

    /** {@return whether some pair of ranks can use the transport} */
    boolean connectsAnyPair(String transport) {
        List<RankFacts> usable = usable(transport);
        return domains(usable, transport) < usable.size();
    }

    private List<RankFacts> usable(String transport) {
        return ranks.stream()
                .filter(rank -> rank.transport(transport).isUsable())
                .toList();
    }

    private static long domains(List<RankFacts> usable, String transport) {
        return usable.stream()
                .map(rank -> rank.transport(transport).domain())
                .distinct()
                .count();
    }

    /** {@return the state of each rank's device} A transport that was {@code named} must work everywhere. */
    List<Finding> device(String transport, boolean named) {
        List<RankFacts> usable = usable(transport);
        List<Finding> findings = new ArrayList<>(byRank(rank -> device(rank, transport, named || !usable.isEmpty())));
        if (!usable.isEmpty() && !connectsAnyPair(transport) && !named) {
            findings.add(Finding.skip(transport, "device", "it connects no two ranks"));
        }
        if (named && domains(usable, transport) > 1) {
            findings.add(Finding.fail(
                    transport,
                    "device",
                    "it does not reach from every rank to every other",
                    "drop --transport, to check it between the ranks that it does reach"));
        }
        List<String> mtus = usable.stream()
                .flatMap(rank ->
                        Stream.ofNullable(rank.transport(transport).details().get("MTU")))
                .distinct()
                .toList();
        if (mtus.size() > 1) {
            findings.add(Finding.warn(
                    transport, "device", "the ports' MTUs differ: " + mtus, "give every port the same MTU"));
        }
        return findings;
    }

    private static Finding device(RankFacts rank, String transport, boolean expected) {
        RankFacts.Transport found = rank.transport(transport);
        if (found.isUsable()) {
            // Addresses differ from port to port, and would give every host a line of its own.
            return Finding.pass(transport, "device", "usable");
        }
        String message = "unusable: " + found.reason();
        if (expected) {
            return Finding.fail(
                    transport, "device", message, "mend that cause, or check another transport with --transport");
        }
        return transport.equals("verbs") && !rank.rdmaDevices().isEmpty()
                ? Finding.warn(
                        transport,
                        "device",
                        message,
                        "mend that cause if " + rank.rdmaDevices() + " should carry RDMA; --transport verbs insists")
                : Finding.skip(transport, "device", message);
    }

    private List<Finding> byRank(Function<RankFacts, Finding> judge) {
        Map<Finding, List<RankFacts>> groups =
                ranks.stream().collect(Collectors.groupingBy(judge, LinkedHashMap::new, Collectors.toList()));
        return groups.entrySet().stream()
                .map(group -> group.getKey().about(name(group.getValue())))
                .toList();
    }

    private String name(List<RankFacts> some) {
        if (some.size() == ranks.size()) {
            return "all ranks";
        }
        return (some.size() == 1 ? "rank " : "ranks ")
                + Info.ranges(some.stream().map(RankFacts::rank).toList())
                + some.stream().map(RankFacts::host).distinct().collect(Collectors.joining(", ", " (", ")"));
    }
}
