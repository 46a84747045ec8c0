package dev.gatun.bench.osu;

import dev.gatun.bench.data.BufferKind;
import dev.gatun.bench.data.ElementType;
import dev.gatun.bench.osu.Benchmark.Family;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

/** The flags that say what to measure: OSU's, then Gatun's own. */
public final class BenchOptions {
    private static final int MAX_WINDOW = 1 << 16;
    private static final int MAX_CHECK_ROUNDS = 1_000_000;
    private static final int PAGE_BYTES = 4096;

    @Spec
    private CommandSpec own;

    @Parameters(
            index = "0",
            paramLabel = "TEST",
            converter = BenchmarkName.class,
            description = "One of: ${COMPLETION-CANDIDATES}.")
    private Benchmark benchmark;

    @Option(
            names = {"-m", "--message-size"},
            paramLabel = "[MIN:]MAX",
            description = "Sizes double from MIN to MAX (default: 1:4M, and 1:1M for collectives).")
    private @Nullable String range;

    @Option(names = "--sizes", paramLabel = "LIST", description = "Exactly these sizes, such as 8,1000,64K,3G.")
    private @Nullable String sizes;

    @Option(
            names = {"-i", "--iterations"},
            paramLabel = "N",
            description = "Timed iterations at each size (default: as many as take 80 ms).")
    private @Nullable Integer iterations;

    @Option(
            names = {"-x", "--warmup"},
            paramLabel = "N",
            description = "Untimed iterations before them (default: as many as take 20 ms).")
    private @Nullable Integer warmup;

    @Option(
            names = {"-W", "--window-size"},
            paramLabel = "N",
            description = "Messages in flight in a bandwidth test (default: 64).")
    private int window = 64;

    @Option(
            names = {"-T", "--type"},
            paramLabel = "TYPE",
            description = "mpi_char (default), mpi_int, mpi_float, all (those three), mpi_double, bf16 or fp16.")
    private String type = "mpi_char";

    @Option(
            names = {"-c", "--validation"},
            description = "Check position-dependent data at each size, outside the timing.")
    private boolean validate;

    @Option(
            names = {"-u", "--validation-warmup"},
            paramLabel = "N",
            description = "With -c, check N more rounds at each size (default: 1).")
    private int extraCheckRounds = 1;

    @Option(
            names = {"-z", "--tail-lat"},
            arity = "0..1",
            split = ",",
            fallbackValue = "50,90,99",
            paramLabel = "P",
            description = "Add these percentiles of single iterations (default: 50,90,99).")
    private List<Integer> percentiles = new ArrayList<>();

    @Option(
            names = {"-b", "--buffer-num"},
            paramLabel = "single|multiple",
            description = "One buffer for a whole window (default), or one for each message.")
    private String bufferCount = "single";

    @Option(
            names = {"-p", "--num-pairs"},
            paramLabel = "N",
            description = "Pairs in osu_mbw_mr (default: half the ranks).")
    private @Nullable Integer pairs;

    @Option(
            names = {"-R", "--print-rate"},
            paramLabel = "0|1",
            description = "Whether osu_mbw_mr prints the message rate (default: 1).")
    private int printRate = 1;

    @Option(
            names = {"-w", "--win-options"},
            hidden = true)
    private String windowCreation = "allocate";

    @Option(
            names = {"-s", "--sync-option"},
            hidden = true)
    private String synchronization = "flush";

    @Option(names = "--buffers", paramLabel = "KIND", description = "library (default), native or heap.")
    private String buffers = "library";

    @Option(names = "--touch", description = "Write every cache line before an operation and read it after, timed.")
    private boolean touch;

    @Option(
            names = "--offsets",
            paramLabel = "LOCAL,REMOTE",
            description = "Start the two buffers this many bytes past a page boundary.")
    private String offsets = "0,0";

    @Mixin
    private CollectiveOptions collective;

    @Option(names = "--paths", description = "End with the payload bytes that took each path.")
    private boolean paths;

    static final class BenchmarkName implements ITypeConverter<Benchmark> {
        @Override
        public Benchmark convert(String name) {
            try {
                return Flags.constant("it", name, Benchmark.values());
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException(e.getMessage());
            }
        }
    }

    /**
     * {@return what these options ask of a job of {@code ranks}}
     *
     * @throws IllegalArgumentException if they make no sense, naming the flag
     */
    public Plan plan(int ranks, ParseResult parsed) {
        refuseForeignFlags(parsed);
        requireRanks(ranks);
        Flags.requireIn("-i", iterations, 1, percentiles.isEmpty() ? Integer.MAX_VALUE : Stopwatch.MAX_SAMPLES);
        Flags.requireIn("-x", warmup, 0, Integer.MAX_VALUE);
        Flags.requireIn("-W", window, 1, MAX_WINDOW);
        Flags.requireIn("-p", pairs, 1, ranks / 2);
        Flags.requireIn("-R", printRate, 0, 1);
        Flags.requireIn("-u", extraCheckRounds, 0, MAX_CHECK_ROUNDS);
        percentiles.forEach(percentile -> Flags.requireIn("-z", percentile, 1, 100));
        Flags.choice("-w", windowCreation, List.of("allocate"));
        Flags.choice("-s", synchronization, List.of("flush"));
        if (parsed.hasMatchedOption("-u") && !validate) {
            throw new IllegalArgumentException("-u applies only with -c");
        }
        List<Long> starts = offsets();
        List<ElementType> types = types();
        List<Long> wanted = benchmark.hasSizes() ? sizes(types) : List.of(0L);
        List<Long> allowed = withinMemoryLimit(wanted, ranks, types.getLast());
        List<String> notes = allowed.equals(wanted)
                ? List.of()
                : List.of("Sizes above " + allowed.getLast() + " need a higher memory limit (-M)");
        return new Plan(
                benchmark,
                allowed,
                types,
                iterations,
                warmup,
                benchmark.family.measuresBandwidth() ? window : 1,
                pairs == null ? ranks / 2 : pairs,
                Flags.constant("--buffers", buffers, BufferKind.values()),
                Flags.choice("-b", bufferCount, List.of("single", "multiple")).equals("multiple"),
                starts.getFirst(),
                starts.getLast(),
                touch,
                validate ? 1 + extraCheckRounds : 0,
                collective.choices(benchmark),
                new Plan.Output(
                        percentiles.stream().distinct().toList(), printRate == 1, collective.full(), paths, notes));
    }

    private void refuseForeignFlags(ParseResult parsed) {
        for (OptionSpec option : parsed.matchedOptions()) {
            String flag = option.shortestName();
            if (own.findOption(flag) != null && !benchmark.takes(flag)) {
                throw new IllegalArgumentException(
                        String.join("/", option.names()) + " does not apply to " + benchmark);
            }
        }
    }

    private void requireRanks(int ranks) {
        boolean anyNumber = !benchmark.family.needsTwoRanks();
        if (ranks < 2 || (ranks > 2 && !anyNumber)) {
            throw new IllegalArgumentException(
                    benchmark + " needs " + (anyNumber ? "at least" : "exactly") + " 2 ranks, not " + ranks);
        }
    }

    private List<Long> sizes(List<ElementType> types) {
        if (sizes != null && range != null) {
            throw new IllegalArgumentException("give either -m or --sizes, not both");
        }
        long defaultMax = benchmark.family.isCollective() ? 1 << 20 : 4 << 20;
        List<Long> all =
                sizes != null ? Sizes.list("--sizes", sizes) : Sizes.doubling(range == null ? "" : range, defaultMax);
        for (ElementType element : types) {
            // A sweep skips such sizes, but must leave something; a list means exactly what it says.
            for (long size : sizes != null ? all : List.of(all.getLast())) {
                if (size > 0 && size < element.bytes()) {
                    throw new IllegalArgumentException((sizes != null ? "--sizes" : "-m") + ": " + size
                            + " bytes hold no " + element + ", which takes " + element.bytes());
                }
            }
        }
        return all;
    }

    private List<Long> withinMemoryLimit(List<Long> wanted, int ranks, ElementType widest) {
        long limit = collective.memoryLimit() / (benchmark.hasBlockPerRank() ? ranks : 1);
        if (sizes != null || benchmark.family != Family.COLLECTIVE) {
            return wanted;
        }
        List<Long> allowed = wanted.stream().filter(size -> size <= limit).toList();
        if (allowed.isEmpty() || (allowed.size() < wanted.size() && allowed.getLast() < widest.bytes())) {
            throw new IllegalArgumentException("no size is within the memory limit; raise -M, or use --sizes");
        }
        return allowed;
    }

    private List<ElementType> types() {
        Stream<String> names =
                Arrays.stream(ElementType.values()).map(known -> known.name().toLowerCase(Locale.ROOT));
        String chosen =
                Flags.choice("-T", type, Stream.concat(names, Stream.of("all")).toList());
        return chosen.equals("all")
                ? List.of(ElementType.MPI_CHAR, ElementType.MPI_INT, ElementType.MPI_FLOAT)
                : List.of(ElementType.valueOf(chosen.toUpperCase(Locale.ROOT)));
    }

    private List<Long> offsets() {
        List<Long> both = Sizes.list("--offsets", offsets);
        if (both.size() != 2 || both.getFirst() >= PAGE_BYTES || both.getLast() >= PAGE_BYTES) {
            throw new IllegalArgumentException(
                    "--offsets takes two numbers below " + PAGE_BYTES + ", such as 1,3, not '" + offsets + "'");
        }
        return both;
    }
}
