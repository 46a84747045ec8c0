package dev.gatun.launch.join;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PinningTest {
    /** On four cores, where CPU n and CPU n + 4 are the threads of one. */
    private static List<String> shares(long allowed, int size) {
        return IntStream.range(0, size)
                .mapToObj(rank -> Pinning.share(BitSet.valueOf(new long[] {allowed}), cpu -> "" + cpu % 4, rank, size))
                .map(BitSet::toString)
                .toList();
    }

    @Test
    void ranksGetWholeCoresWhileThereAreEnough() {
        assertThat(shares(0xff, 2)).containsExactly("{0, 1, 4, 5}", "{2, 3, 6, 7}");
        assertThat(shares(0xff, 3)).containsExactly("{0, 4}", "{1, 5}", "{2, 3, 6, 7}");
    }

    @Test
    void thenHardwareThreadsAndOnlyTheAllowedOnes() {
        assertThat(shares(0x66, 4)).containsExactly("{1}", "{5}", "{2}", "{6}");
        assertThat(shares(0x06, 3)).containsOnly("{1, 2}");
    }
}
