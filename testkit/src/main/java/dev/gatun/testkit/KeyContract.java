package dev.gatun.testkit;

import static dev.gatun.testkit.TestMemory.assertPattern;
import static dev.gatun.testkit.TestMemory.fill;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.gatun.transport.Channel;
import dev.gatun.transport.GatunException;
import dev.gatun.transport.Region;
import dev.gatun.transport.RemoteKey;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a key allows, and for how long. */
interface KeyContract extends ContractPart {
    @Test
    default void aKeyReachesItsRegionAndNothingElse() {
        rig().run(2, rank -> {
            MemorySegment local = rank.job.allocate(99);
            RemoteKey key = rank.expose(fill(rank.job.allocate(8192).asSlice(4093, 99), 1));
            assertThat(key.owner()).isEqualTo(rank.peer);
            assertThat(key.size()).isEqualTo(99);
            byte[] bytes = key.toBytes();
            assertThat(RemoteKey.fromBytes(bytes).toBytes()).isEqualTo(bytes);
            assertThatThrownBy(() -> RemoteKey.fromBytes(Arrays.copyOf(bytes, bytes.length - 1)))
                    .isInstanceOf(GatunException.class);
            for (long offset : new long[] {-1, 1, Long.MAX_VALUE, Long.MIN_VALUE}) {
                assertThatThrownBy(() -> rank.channel.get(local, key, offset))
                        .isInstanceOf(IndexOutOfBoundsException.class);
                assertThatThrownBy(() -> rank.channel.put(local, key, offset))
                        .isInstanceOf(IndexOutOfBoundsException.class);
            }
            assertThatThrownBy(() -> rank.channel.fetchAdd(key, 99, 1)).isInstanceOf(IndexOutOfBoundsException.class);
            try (Channel other = rank.job.openChannel()) {
                assertThatThrownBy(() -> other.get(local, key, 0)).hasMessageContaining("another channel");
            }
            rank.channel.get(local, key, 0);
            rank.channel.flush();
            assertPattern(local, 1);
        });
    }

    @Test
    default void readOnlyMemoryIsOnlyRead() {
        rig().run(2, rank -> {
            for (MemorySegment memory : List.of(rank.job.allocate(64), MemorySegment.ofArray(new long[8]))) {
                MemorySegment local = rank.job.allocate(64);
                RemoteKey key = rank.expose(fill(memory, 2).asReadOnly());
                assertThatThrownBy(() -> rank.channel.put(local, key, 0)).hasMessageContaining("read-only");
                assertThatThrownBy(() -> rank.channel.swap(key, 0, 0)).hasMessageContaining("read-only");
                assertThatThrownBy(() -> rank.channel.get(local.asReadOnly(), key, 0))
                        .hasMessageContaining("read-only");
                rank.channel.get(local, key, 0);
                rank.channel.flush();
                assertPattern(local, 2);
            }
        });
    }

    @Test
    default void anEmptyRegionTakesEmptyTransfers() {
        rig().run(2, rank -> {
            MemorySegment nothing = rank.job.allocate(0);
            RemoteKey key = rank.expose(nothing);
            rank.channel.put(nothing, key, 0);
            rank.channel.get(nothing, key, 0);
            rank.channel.flush();
            assertThat(key.size()).isZero();
        });
    }

    /** A verbs device breaks the connection over a stale key, so the job may fail too. */
    @ParameterizedTest
    @CsvSource({"LIBRARY,put", "LIBRARY,get", "LIBRARY,swap", "NATIVE,put", "NATIVE,get", "NATIVE,swap"})
    default void aClosedRegionGivesAnErrorAndStaysUntouched(MemoryKind kind, String operation) {
        CountDownLatch refused = new CountDownLatch(1);
        byte[] contents = TestMemory.pattern(4, 64);
        Throwable jobFailure = catchThrowable(() -> rig().run(2, rank -> {
            TestMemory memory = new TestMemory(rank.job, kind, 64);
            memory.write(contents);
            Region region = rank.channel.register(memory.span());
            RemoteKey key = rank.swapKeys(region).get(rank.peer);
            region.close();
            // Takes the place of the closed one in every table.
            rank.channel.register(new TestMemory(rank.job, kind, 64).span());
            rank.greet();
            if (rank.id == 0) {
                assertThatThrownBy(() -> {
                            switch (operation) {
                                case "put" -> rank.channel.put(rank.job.allocate(64), key, 0);
                                case "get" -> rank.channel.get(rank.job.allocate(64), key, 0);
                                default -> rank.channel.swap(key, 0, 0);
                            }
                            rank.channel.flush();
                        })
                        .isInstanceOf(GatunException.class);
                refused.countDown();
            }
            try {
                rank.job.barrier();
            } finally {
                TestMemory.assertBytes("the closed region", memory.read(), contents);
            }
        }));
        if (jobFailure != null && (kind != MemoryKind.LIBRARY || !(jobFailure instanceof GatunException))) {
            throw new AssertionError(jobFailure);
        }
        assertThat(refused.getCount())
                .as("refusals still to come; the job ended with %s", jobFailure)
                .isZero();
    }
}
