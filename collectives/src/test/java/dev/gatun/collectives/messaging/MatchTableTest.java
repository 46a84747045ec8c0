package dev.gatun.collectives.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class MatchTableTest {
    @Property(tries = 30, seed = "20270102")
    void findsWhatAListWouldFind(@ForAll long seed) {
        Random random = new Random(seed);
        int tags = 1 << random.nextInt(9);
        MatchTable<Integer> table = new MatchTable<>();
        List<MatchTable.Entry<Integer>> model = new ArrayList<>();
        for (int step = 0; step < 2000; step++) {
            int source = random.nextInt(3) - 1;
            long tag = random.nextInt(tags) - 1L;
            if (model.isEmpty() || random.nextInt(5) < 3) {
                model.add(new MatchTable.Entry<>(step));
                table.add(model.getLast(), source, tag);
            } else {
                table.remove(model.remove(random.nextInt(model.size())));
            }
            assertThat(table.oldest(source, tag))
                    .isSameAs(model.stream()
                            .filter(entry -> entry.source == source && entry.tag == tag)
                            .findFirst()
                            .orElse(null));
            assertThat(table.isEmpty()).isEqualTo(model.isEmpty());
        }
    }
}
