package dev.gatun.bench.data;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

class TestDataTest {
    private final Pattern pattern = Pattern.of(1, 2);

    @Test
    void anyOneWrongByteIsFoundAtAnyLength() {
        for (int length = 0; length < 27; length++) {
            MemorySegment memory = MemorySegment.ofArray(new byte[length]);
            MemorySegment opposite = MemorySegment.ofArray(new byte[length]);
            pattern.fillOpposite(opposite);
            pattern.fill(memory);
            assertThat(pattern.firstMismatch(memory)).isEqualTo(-1);
            for (int at = length - 1; at >= 0; at--) {
                memory.set(JAVA_BYTE, at, opposite.get(JAVA_BYTE, at));
                assertThat(pattern.firstMismatch(memory)).isEqualTo(at);
            }
        }
    }

    @Test
    void shiftedDataAndAnotherSendersDataAreNoticed() {
        MemorySegment memory = MemorySegment.ofArray(new byte[8192]);
        pattern.fill(memory);
        for (int shift = 1; shift <= 4096; shift++) {
            assertThat(pattern.firstMismatch(memory.asSlice(shift))).isBetween(0L, 7L);
        }
        assertThat(Pattern.of(2, 1).firstMismatch(memory)).isBetween(0L, 7L);
    }

    @Test
    void aSumThatMissesARankIsNoticed() {
        Summands summands = new Summands(ElementType.MPI_INT, 3, 0);
        int[] sums = new int[5000];
        int[] part = new int[sums.length];
        for (int rank = 0; rank < 3; rank++) {
            assertThat(summands.firstWrongSum(MemorySegment.ofArray(sums), 0)).isNotNegative();
            summands.fill(MemorySegment.ofArray(part), rank);
            for (int i = 0; i < sums.length; i++) {
                sums[i] += part[i];
            }
        }
        assertThat(summands.firstWrongSum(MemorySegment.ofArray(sums), 0)).isEqualTo(-1);
        sums[4999]++;
        assertThat(summands.firstWrongSum(MemorySegment.ofArray(sums).asSlice(40), 10))
                .isEqualTo(4989);
    }
}
