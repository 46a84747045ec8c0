package dev.gatun.bench;

import dev.gatun.bench.report.Chart;
import dev.gatun.bench.report.Curve;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "plot", description = "Draws saved runs in one chart.")
final class PlotCommand implements Callable<Integer> {
    @Spec
    private CommandSpec command;

    @Parameters(
            arity = "1..*",
            paramLabel = "RUN",
            description = "A file from gatun bench --json, or the output of gatun bench or of an OSU program.")
    private List<Path> runs;

    @Option(
            names = {"-o", "--output"},
            required = true,
            paramLabel = "FILE.svg",
            description = "Where to save the chart.")
    private Path output;

    @Option(names = "--label", paramLabel = "TEXT", description = "A run's name in the legend; give one for each run.")
    private List<String> labels = new ArrayList<>();

    @Option(names = "--title", paramLabel = "TEXT", description = "The chart's title (default: the benchmark's).")
    private @Nullable String title;

    @Override
    public Integer call() {
        Usage.requireSvg(command, "-o", output);
        if (!labels.isEmpty() && labels.size() != runs.size()) {
            throw Usage.wrong(command, "give --label once for each of the " + runs.size() + " runs, or not at all");
        }
        return Usage.checked(command, this::draw);
    }

    private int draw() {
        List<String> names = labels.isEmpty() ? namesOfRuns() : labels;
        List<Curve> curves = new ArrayList<>();
        for (int i = 0; i < runs.size(); i++) {
            curves.addAll(Curve.read(runs.get(i), names.get(i)));
        }
        Chart.write(curves, title, output);
        return ExitCode.OK;
    }

    /** {@return the files' bare names, or their paths if those would not tell them apart} */
    private List<String> namesOfRuns() {
        List<String> bare = runs.stream()
                .map(run -> String.valueOf(run.getFileName()).replaceFirst("(?i)(?<=.)\\.(json|txt|out|log)$", ""))
                .toList();
        return bare.stream().distinct().count() == runs.size()
                ? bare
                : runs.stream().map(Path::toString).toList();
    }
}
