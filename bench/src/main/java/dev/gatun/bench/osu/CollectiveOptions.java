package dev.gatun.bench.osu;

import dev.gatun.collectives.Collective;
import dev.gatun.collectives.Tree;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that only collective benchmarks take. */
final class CollectiveOptions {
    private static final int MAX_THREADS = 64;
    private static final int MAX_DEGREE = 1024;

    @Option(
            names = {"-f", "--full"},
            description = "Add the least and greatest of the ranks' means, and the iterations.")
    private boolean full;

    @Option(
            names = {"-l", "--in-place"},
            description = "Reduce in place.")
    private boolean inPlace;

    @Option(
            names = {"-M", "--mem-limit"},
            paramLabel = "SIZE",
            description = "End a collective's -m sweep before a buffer outgrows this (default: 512M).")
    private String memoryLimit = "512M";

    @Option(names = "--algorithm", paramLabel = "NAME", description = "Force an algorithm for the collective.")
    private @Nullable String algorithm;

    @Option(names = "--threads", paramLabel = "T", description = "Split an allreduce over T threads.")
    private @Nullable Integer threads;

    @Option(names = "--degree", paramLabel = "K[:K]", description = "The fan-outs of bcast_tree (default: 2:8).")
    private String degrees = "2:8";

    @Option(
            names = "--reply",
            paramLabel = "0,1",
            description = "Whether each hop of bcast_tree is acknowledged (default: 0,1).")
    private String replies = "0,1";

    boolean full() {
        return full;
    }

    long memoryLimit() {
        return Sizes.one("-M", memoryLimit);
    }

    Plan.Collectives choices(Benchmark benchmark) {
        Flags.requireIn("--threads", threads, 1, MAX_THREADS);
        return new Plan.Collectives(
                inPlace,
                algorithm == null ? null : known(algorithm, CollectiveCalls.collectiveOf(benchmark)),
                threads,
                benchmark == Benchmark.BCAST_TREE ? trees() : List.of());
    }

    private static String known(String algorithm, Collective collective) {
        return Flags.choice(
                "--algorithm",
                algorithm,
                Stream.concat(Stream.of("auto"), collective.algorithms().stream())
                        .toList());
    }

    private List<Tree> trees() {
        List<Tree> trees = new ArrayList<>();
        for (String range : degrees.split(",", -1)) {
            for (int degree : degreesIn(range)) {
                for (String reply : replies.split(",", -1)) {
                    trees.add(new Tree(
                            degree,
                            Flags.choice("--reply", reply, List.of("0", "1")).equals("1")));
                }
            }
        }
        return trees;
    }

    private static int[] degreesIn(String range) {
        if (!range.matches("\\s*\\d{1,9}\\s*(:\\s*\\d{1,9}\\s*)?")) {
            throw new IllegalArgumentException("--degree cannot take '" + range + "': expected such as 4, 2:8 or 2,4");
        }
        List<Integer> ends = Stream.of(range.split(":"))
                .map(end -> Integer.valueOf(end.strip()))
                .toList();
        Flags.requireIn("--degree", ends.getFirst(), 1, MAX_DEGREE);
        Flags.requireIn("the end of --degree", ends.getLast(), ends.getFirst(), MAX_DEGREE);
        return IntStream.rangeClosed(ends.getFirst(), ends.getLast()).toArray();
    }
}
