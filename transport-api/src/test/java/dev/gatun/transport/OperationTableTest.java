package dev.gatun.transport;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OperationTableTest {
    private static final long ONE_USE = 1L << 28;

    @ParameterizedTest
    @ValueSource(longs = {0, Long.MAX_VALUE - 3 * ONE_USE + 1, -4 * ONE_USE})
    void idsStayDistinctAndNonZeroAcrossTheirWrap(long start) {
        OperationTable table = new OperationTable();
        List<Long> stale = new ArrayList<>();
        for (int round = 0; round < 6; round++) {
            List<Operation> operations = Stream.generate(() -> table.open(null, new Span()))
                    .limit(40)
                    .toList();
            assertThat(stale).allMatch(id -> table.find(id) == null);
            for (Operation operation : operations) {
                assertThat(table.find(operation.id)).isSameAs(operation);
                if (round > 0) {
                    stale.add(operation.id);
                }
                table.retire(operation);
                table.recycle(operation);
                operation.id += round == 0 ? start : 0;
            }
        }
        assertThat(stale).doesNotContain(0L);
        assertThat(table.live()).isEmpty();
    }
}
