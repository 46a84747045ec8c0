package dev.gatun.testkit;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gatun.transport.Region;
import dev.gatun.transport.RemoteKey;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** 64-bit atomics. */
interface AtomicContract extends ContractPart {
    @Test
    default void atomicsChangeOneWordInNativeOrderAndReturnWhatTheyFound() {
        rig().run(2, rank -> {
            for (MemoryKind kind : MemoryKind.values()) {
                byte[] expected = TestMemory.pattern(3, 40);
                int offset = kind == MemoryKind.LIBRARY_SLICE ? 11 : 8;
                MemorySegment word = MemorySegment.ofArray(expected).asSlice(offset);
                long first = word.get(JAVA_LONG_UNALIGNED, 0);
                try (TestMemory memory = new TestMemory(rank.job, kind, expected.length);
                        Region region = rank.channel.register(memory.span())) {
                    memory.write(expected);
                    RemoteKey key = rank.swapKeys(region).get(rank.peer);
                    assertThat(rank.channel.fetchAdd(key, offset, -1)).isEqualTo(first);
                    assertThat(rank.channel.swap(key, offset, Long.MAX_VALUE)).isEqualTo(first - 1);
                    assertThat(rank.channel.fetchAdd(key, offset, 1)).isEqualTo(Long.MAX_VALUE);
                    assertThat(rank.channel.compareSwap(key, offset, 0, 5)).isEqualTo(Long.MIN_VALUE);
                    assertThat(rank.channel.compareSwap(key, offset, Long.MIN_VALUE, 0x0102030405060708L))
                            .isEqualTo(Long.MIN_VALUE);
                    assertThatThrownBy(() -> rank.channel.swap(key, offset + 4, 0))
                            .hasMessageContaining("aligned");
                    rank.greet();
                    word.set(JAVA_LONG_UNALIGNED, 0, 0x0102030405060708L);
                    TestMemory.assertBytes(kind.name(), memory.read(), expected);
                }
            }
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"LIBRARY", "BYTE_ARRAY"})
    default void atomicsFromEveryRankAtOnceLoseNothing(MemoryKind kind) {
        Rig rig = rig();
        int ranks = 4;
        int count = rig.scaled(200);
        int increments = rig.scaled(10);
        Queue<Long> tickets = new ConcurrentLinkedQueue<>();
        Queue<Long> swapped = new ConcurrentLinkedQueue<>();
        rig.run(ranks, rank -> {
            RemoteKey key = rank.swapKeys(rank.channel.register(new TestMemory(rank.job, kind, 24).span()))
                    .getFirst();
            List<Outcome> adds = new ArrayList<>();
            List<Outcome> swaps = new ArrayList<>();
            for (long i = 0; i < count; i++) {
                adds.add(rank.outcome());
                rank.channel.fetchAdd(key, 0, 1, adds.getLast());
                swaps.add(rank.outcome());
                rank.channel.swap(key, 8, 1 + i * ranks + rank.id, swaps.getLast());
            }
            long guess = 0;
            for (int won = 0; won < increments; ) {
                long found = rank.channel.compareSwap(key, 16, guess, guess + 1);
                won += found == guess ? 1 : 0;
                guess = found == guess ? guess + 1 : found;
            }
            adds.forEach(add -> tickets.add(add.awaitSuccess()));
            swaps.forEach(swap -> swapped.add(swap.awaitSuccess()));
            rank.job.barrier();
            if (rank.id == 0) {
                tickets.add(rank.channel.fetchAdd(key, 0, 0));
                swapped.add(rank.channel.fetchAdd(key, 8, 0));
                assertThat(rank.channel.fetchAdd(key, 16, 0)).isEqualTo((long) ranks * increments);
            }
        });
        List<Long> each =
                LongStream.rangeClosed(0, (long) ranks * count).boxed().toList();
        assertThat(tickets.stream().sorted().toList()).isEqualTo(each);
        assertThat(swapped.stream().sorted().toList()).isEqualTo(each);
    }
}
