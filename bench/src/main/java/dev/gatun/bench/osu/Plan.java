package dev.gatun.bench.osu;

import dev.gatun.bench.data.BufferKind;
import dev.gatun.bench.data.ElementType;
import dev.gatun.collectives.Tree;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What to measure: the checked meaning of a command line, the same on every rank.
 *
 * @param iterations timed steps at each size, or null for as many as a steady figure needs
 * @param warmup untimed steps before them, or null to go by the clock
 * @param bufferPerMessage whether each message of a window has its own buffer
 * @param checkRounds rounds of checked data at each size; 0 for none
 */
public record Plan(
        Benchmark benchmark,
        List<Long> sizes,
        List<ElementType> types,
        @Nullable Integer iterations,
        @Nullable Integer warmup,
        int window,
        int pairs,
        BufferKind buffers,
        boolean bufferPerMessage,
        long localOffset,
        long remoteOffset,
        boolean touch,
        int checkRounds,
        Collectives collectives,
        Output output) {

    /** How to call a collective; null leaves the choice to the settings. */
    public record Collectives(
            boolean inPlace,
            @Nullable String algorithm,
            @Nullable Integer threads,
            List<Tree> trees) {}

    /** What to show beside the main figure. */
    public record Output(
            List<Integer> percentiles, boolean messageRate, boolean full, boolean paths, List<String> notes) {}

    /** {@return the sizes to run with {@code type}} Like OSU, it skips those below one element. */
    List<Long> sizes(ElementType type) {
        return sizes.stream().filter(size -> size == 0 || size >= type.bytes()).toList();
    }
}
