package dev.gatun.bench.osu;

import dev.gatun.bench.osu.Benchmark.Family;
import dev.gatun.bench.osu.Stopwatch.Timing;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Turns timings into OSU's figures. MB is 10^6 bytes, and latency is half a round trip. */
final class Figures {
    private final Plan plan;
    private final Family family;

    /** A column's value, with its key in JSON and its heading in the table. */
    record Figure(String key, String heading, double value) {
        static Figure micros(String key, String name, double nanos) {
            return new Figure(key, name + "(us)", nanos / 1e3);
        }
    }

    Figures(Plan plan) {
        this.plan = plan;
        family = plan.benchmark().family;
    }

    /** {@return the main figure, then the others that come before the validation column} */
    List<Figure> leading(long bytes, Timing timing) {
        double main = value(bytes, timing.mean());
        List<Figure> figures = new ArrayList<>();
        if (!family.measuresBandwidth()) {
            figures.add(new Figure("latencyUs", "Avg Latency(us)", main));
            if (plan.output().full()) {
                figures.add(Figure.micros("minLatencyUs", "Min Latency", timing.min()));
                figures.add(Figure.micros("maxLatencyUs", "Max Latency", timing.max()));
            }
        } else if (family == Family.PAIRS && plan.output().messageRate()) {
            figures.add(new Figure("bandwidthMBps", "MB/s", main));
            figures.add(new Figure("messagesPerSecond", "Messages/s", messagesPerStep() * 1e9 / timing.mean()));
        } else {
            figures.add(new Figure("bandwidthMBps", family == Family.PAIRS ? "MB/s" : "Bandwidth (MB/s)", main));
        }
        return figures;
    }

    /** {@return the percentiles of the main figure over single steps, by nearest rank} */
    List<Figure> percentiles(long bytes, Timing timing) {
        double[] sorted = Arrays.stream(timing.samples())
                .map(nanos -> value(bytes, Math.max(nanos, 1)))
                .sorted()
                .toArray();
        boolean bandwidth = family.measuresBandwidth();
        return plan.output().percentiles().stream()
                .map(percentile -> new Figure(
                        "p" + percentile + (bandwidth ? "BandwidthMBps" : "LatencyUs"),
                        "P" + percentile + (bandwidth ? " Tail BW(MB/s)" : " Tail Lat(us)"),
                        sorted[Math.ceilDiv(percentile * sorted.length, 100) - 1]))
                .toList();
    }

    private double value(long bytes, double stepNanos) {
        return family.measuresBandwidth()
                ? (double) bytes * messagesPerStep() * 1e3 / stepNanos
                : stepNanos / (family == Family.LATENCY ? 2e3 : 1e3);
    }

    private double messagesPerStep() {
        return (double) plan.window() * plan.pairs() * (plan.benchmark() == Benchmark.OSU_BIBW ? 2 : 1);
    }
}
