package dev.gatun.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.gatun.transport.spi.GetAlignment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class GetPlannerTest {
    private static final int[] ALIGNMENTS = {1, 2, 4, 8};
    private static final int OFFSETS = 16;
    private static final int LONGEST = 36;
    private static final int MEMORY_BYTES = 64;
    private static final byte GUARD = -1;
    private static final GetAlignment ARIES = new GetAlignment(4, 4, 1);
    private static final GetAlignment GEMINI = new GetAlignment(4, 4, 4);

    static List<GetAlignment> rules() {
        List<GetAlignment> rules = new ArrayList<>();
        for (int remote : ALIGNMENTS) {
            for (int length : ALIGNMENTS) {
                for (int local : ALIGNMENTS) {
                    rules.add(new GetAlignment(remote, length, local));
                }
            }
        }
        return rules;
    }

    @ParameterizedTest
    @MethodSource("rules")
    void everySmallGetIsRightAndAsDirectAsTheRuleAllows(GetAlignment rule) {
        for (Device device : List.of(new Device(rule, 64, 64), new Device(rule, 19, 8), new Device(rule, 8, 64))) {
            for (int remote = 0; remote < OFFSETS; remote++) {
                for (int local = 0; local < OFFSETS; local++) {
                    for (int length = 1; length <= LONGEST; length++) {
                        device.check(remote, local, length, true, longestDirectRun(rule, remote, local, length));
                        device.check(remote, local, length, false, 0);
                    }
                }
            }
        }
    }

    /** Found by search, so that it shares no arithmetic with the planner. */
    private static int longestDirectRun(GetAlignment rule, int remote, int local, int length) {
        for (int start = 0; start < length; start++) {
            if ((remote + start) % rule.remoteAddress() == 0 && (local + start) % rule.localAddress() == 0) {
                return (length - start) / rule.length() * rule.length();
            }
        }
        return 0;
    }

    @Test
    void ariesMovesTheMiddleDirectlyWhateverTheLocalAddressAndGeminiOnlyIfItAgrees() {
        assertThat(plan(ARIES, 1, 2, 1 << 20)).containsExactly("bounce 3", "direct 1048572", "bounce 1");
        assertThat(plan(GEMINI, 1, 5, 1 << 20)).containsExactly("bounce 3", "direct 1048572", "bounce 1");
        assertThat(plan(GEMINI, 1, 2, 8192)).containsExactly("bounce 4095", "bounce 4096", "bounce 1");
        assertThat(plan(GetAlignment.NONE, 1, 2, 1 << 20)).containsExactly("direct 1048576");
    }

    @Test
    void lengthsAndAddressesKeepAllSixtyFourBits() {
        long fiveGibibytes = 5L << 30;
        assertThat(plan(ARIES, Long.MAX_VALUE - 1, 0, fiveGibibytes))
                .containsExactly("bounce 2", "direct 4294967296", "direct 1073741820", "bounce 2");
    }

    @Test
    void aPageAlignmentBouncesOnlyTheOuterPages() {
        GetAlignment pages = new GetAlignment(GetAlignment.MAX, GetAlignment.MAX, GetAlignment.MAX);
        assertThat(plan(pages, 1, 4097, 3 * 4096)).containsExactly("bounce 4095", "direct 8192", "bounce 1");
    }

    private static List<String> plan(GetAlignment rule, long remote, long local, long length) {
        GetPlanner planner = new GetPlanner(rule, 1L << 32, 4096);
        GetPlanner.Step step = new GetPlanner.Step();
        List<String> steps = new ArrayList<>();
        for (long done = 0; done < length; done += step.length) {
            planner.plan(remote + done, local + done, length - done, true, step);
            steps.add((step.direct ? "direct " : "bounce ") + step.length);
        }
        return steps;
    }

    /** Carries out plans on two arrays, whose indexes are the addresses, and enforces its rule. */
    private static final class Device {
        private final GetAlignment rule;
        private final int maxTransferBytes;
        private final GetPlanner planner;
        private final GetPlanner.Step step = new GetPlanner.Step();
        private final byte[] source = new byte[MEMORY_BYTES];
        private final byte[] target = new byte[MEMORY_BYTES];
        private final byte[] expected = new byte[MEMORY_BYTES];
        private final byte[] bounce;

        Device(GetAlignment rule, int maxTransferBytes, int bounceBytes) {
            this.rule = rule;
            this.maxTransferBytes = maxTransferBytes;
            planner = new GetPlanner(rule, maxTransferBytes, bounceBytes);
            bounce = new byte[bounceBytes];
            IntStream.range(0, MEMORY_BYTES).forEach(address -> source[address] = (byte) address);
        }

        void check(int remote, int local, int length, boolean reachable, int expectedDirect) {
            Arrays.fill(target, GUARD);
            Arrays.fill(expected, GUARD);
            System.arraycopy(source, remote, expected, local, length);
            int unit = rule.coarsest();
            long direct = 0;
            boolean legal = true;
            for (int done = 0; legal && done < length; done += (int) step.length) {
                planner.plan(remote + (long) done, local + (long) done, length - done, reachable, step);
                int from = remote + done - (int) step.lead;
                int count = (int) step.deviceLength;
                legal = step.length > 0
                        && count <= maxTransferBytes
                        && from % rule.remoteAddress() == 0
                        && count % rule.length() == 0
                        && from >= remote / unit * unit
                        && from + count <= Math.ceilDiv(remote + length, unit) * unit;
                if (step.direct) {
                    legal &= (local + done) % rule.localAddress() == 0;
                    System.arraycopy(source, from, target, local + done, count);
                    direct += count;
                } else {
                    Arrays.fill(bounce, GUARD);
                    System.arraycopy(source, from, bounce, 0, count);
                    System.arraycopy(bounce, (int) step.lead, target, local + done, (int) step.length);
                }
            }
            if (!legal || direct != expectedDirect || !Arrays.equals(target, expected)) {
                fail(
                        "%d bytes from %d to %d, at most %d at once: legal %b, %d direct of %d, result %s",
                        length,
                        remote,
                        local,
                        maxTransferBytes,
                        legal,
                        direct,
                        expectedDirect,
                        Arrays.toString(target));
            }
        }
    }
}
