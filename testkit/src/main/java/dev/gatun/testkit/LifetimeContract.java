package dev.gatun.testkit;

import static dev.gatun.testkit.TestMemory.assertPattern;
import static dev.gatun.testkit.TestMemory.fill;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.Offer;
import dev.gatun.transport.Region;
import dev.gatun.transport.RemoteKey;
import dev.gatun.transport.Span;
import dev.gatun.transport.spi.Limits;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.util.IllegalReferenceCountException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Memory that is freed, dropped or released while the channel knows of it. */
interface LifetimeContract extends ContractPart {
    @Test
    default void memoryThatAPeerMayTouchCannotBeFreed() {
        rig().run(2, rank -> {
            MemorySegment memory = fill(rank.job.allocate(9000), 1);
            try (Region _ = rank.channel.register(memory.asSlice(1, 1))) {
                assertThatThrownBy(() -> rank.job.free(memory)).hasMessageContaining("registered");
            }
            Outcome offered = rank.offer(rank.peer, 0, Span.of(memory));
            if (rank.limits.access() != Limits.Access.NONE) {
                assertThatThrownBy(() -> rank.job.free(memory)).hasMessageContaining("in flight");
            }
            rank.job.barrier();
            MemorySegment into = rank.job.allocate(9000);
            rank.accept(rank.expectOffer(0), Span.of(into)).awaitSuccess();
            offered.awaitSuccess();
            assertPattern(into, 1);
            rank.job.free(memory);
            assertThatThrownBy(() -> rank.job.free(memory)).hasMessageContaining("freed");
            assertThatThrownBy(() -> rank.channel.register(memory)).hasMessageContaining("freed");
        });
    }

    @Test
    default void memoryReallocatedAtOneAddressIsNeverMistakenForTheOld() {
        Rig rig = rig();
        rig.run(2, rank -> {
            for (int round = 0; round < rig.scaled(8); round++) {
                MemorySegment mine = rank.job.allocate(140_000);
                MemorySegment copy = rank.job.allocate(140_000);
                assertThat(mine.mismatch(MemorySegment.ofArray(new byte[140_000])))
                        .as("the first byte that is not zero")
                        .isEqualTo(-1);
                try (Region region = rank.channel.register(fill(mine.asSlice(0, 5000), round))) {
                    rank.channel.get(
                            copy.asSlice(0, 5000), rank.swapKeys(region).get(rank.peer), 0);
                    rank.channel.flush();
                    assertPattern(copy.asSlice(0, 5000), round);
                    rank.greet();
                }
                Outcome offered = rank.offer(rank.peer, 0, Span.of(fill(mine.asSlice(0, 5000), ~round)));
                rank.accept(rank.expectOffer(0), Span.of(copy.asSlice(0, 5000))).awaitSuccess();
                offered.awaitSuccess();
                assertPattern(copy.asSlice(0, 5000), ~round);
                rank.job.free(copy);
                rank.job.free(mine);
            }
        });
    }

    @Test
    default void manyBuffersOutnumberTheRegistrationsKept() {
        Rig rig = rig();
        rig.run(2, rank -> {
            RemoteKey key = rank.expose(fill(rank.job.allocate(256), 6));
            List<MemorySegment> buffers = new ArrayList<>();
            for (int i = 0; i < rig.scaled(70); i++) {
                buffers.add(rank.job.allocate(256));
                rank.channel.get(buffers.getLast(), key, 0);
            }
            rank.channel.flush();
            buffers.forEach(buffer -> assertPattern(buffer, 6));
        });
    }

    @Test
    default void aDroppedBufferOutlivesACollection() {
        rig().run(2, rank -> {
            RemoteKey key = rank.expose(fill(Arena.ofAuto().allocate(20_000), 1));
            Outcome offered = rank.offer(
                    rank.peer, 0, Span.of(fill(MemorySegment.ofBuffer(ByteBuffer.allocateDirect(20_000)), 2)));
            rank.job.barrier();
            if (rank.id == 0) {
                System.gc();
            }
            rank.job.barrier();
            for (int i = 0; i < 8; i++) {
                Arena.ofAuto().allocate(20_000).fill((byte) -1);
            }
            MemorySegment into = rank.job.allocate(20_000);
            rank.channel.get(into, key, 0);
            rank.channel.flush();
            assertPattern(into, 1);
            rank.accept(rank.expectOffer(0), Span.of(into)).awaitSuccess();
            offered.awaitSuccess();
            assertPattern(into, 2);
        });
    }

    @Test
    default void aReleasedByteBufLivesUntilItsOperationEnds() {
        rig().run(2, rank -> {
            for (ByteBuf buffer : List.of(rank.job.allocateByteBuf(7000), Unpooled.directBuffer(7000))) {
                buffer.writeByte(0).writeBytes(TestMemory.pattern(3, 6000)).skipBytes(1);
                Outcome offered = rank.offer(rank.peer, 0, Span.of(buffer));
                assertThat(buffer.release()).as("freed in flight").isFalse();
                rank.job.barrier();
                MemorySegment into = rank.job.allocate(6000);
                rank.accept(rank.expectOffer(0), Span.of(into)).awaitSuccess();
                offered.awaitSuccess();
                assertPattern(into, 3);
                assertThat(buffer.readerIndex()).isOne();
                assertThat(buffer.refCnt()).isZero();
                assertThatThrownBy(() -> rank.channel.register(buffer))
                        .isInstanceOf(IllegalReferenceCountException.class);
            }
        });
    }

    @Test
    default void closingTheArenaOfAnOfferFailsBothSides() {
        Rig rig = rig();
        rig.run(2, rank -> {
            int length = rig.large(rank.limits);
            for (MemorySegment into : List.of(rank.job.allocate(length), MemorySegment.ofArray(new byte[length]))) {
                Outcome offered;
                try (Arena arena = Arena.ofConfined()) {
                    offered = rank.offer(rank.peer, 0, Span.of(arena.allocate(length)));
                }
                rank.job.barrier();
                assertThat(rank.accept(rank.expectOffer(0), Span.of(into)).awaitFailure())
                        .hasMessageContaining("unusable");
                assertThat(offered.awaitFailure()).hasMessageContaining("unusable");
            }
            rank.greet();
        });
    }

    @Test
    default void closingTheArenaOfAReceiveFailsItAndEndsTheOffer() {
        Rig rig = rig();
        rig.run(2, rank -> {
            int length = rig.large(rank.limits);
            Outcome offered = rank.offer(rank.peer, 0, Span.of(MemorySegment.ofArray(new byte[length])));
            Offer offer = rank.expectOffer(0);
            Outcome accepted;
            try (Arena arena = Arena.ofConfined()) {
                accepted = rank.accept(offer, Span.of(arena.allocate(length)));
            }
            assertThat(accepted.awaitFailure()).hasMessageContaining("unusable");
            offered.awaitEnd();
            rank.greet();
        });
    }

    @Test
    default void closingTheArenaOfARegionFailsWhatComesForIt() {
        Rig rig = rig();
        rig.run(2, rank -> {
            int length = rig.large(rank.limits);
            RemoteKey key;
            try (Arena arena = Arena.ofConfined()) {
                key = rank.expose(arena.allocate(length, Long.BYTES));
            }
            rank.greet();
            for (MemorySegment local : List.of(rank.job.allocate(length), MemorySegment.ofArray(new byte[length]))) {
                for (MemorySegment part : List.of(local, local.asSlice(0, 8))) {
                    rank.channel.put(part, key, 0);
                    assertThatThrownBy(rank.channel::flush).isInstanceOf(GatunException.class);
                    rank.channel.get(part, key, 0);
                    assertThatThrownBy(rank.channel::flush).isInstanceOf(GatunException.class);
                }
            }
            assertThatThrownBy(() -> rank.channel.fetchAdd(key, 0, 1)).isInstanceOf(GatunException.class);
            rank.greet();
        });
    }

    @Test
    default void closingAnArenaUnderATransferEndsItWithoutAWrongResult() {
        Rig rig = rig();
        rig.run(2, rank -> {
            int length = rig.large(rank.limits);
            for (MemorySegment target : List.of(rank.job.allocate(length), MemorySegment.ofArray(new byte[length]))) {
                RemoteKey key = rank.expose(target);
                Outcome put = rank.outcome();
                try (Arena arena = Arena.ofConfined()) {
                    rank.channel.put(Span.of(fill(arena.allocate(length), 8)), key, 0, put);
                }
                byte[] succeeded = new byte[put.awaitEnd() == null ? 1 : 0];
                if (rank.swap(succeeded).length == 1) {
                    assertPattern(target, 8);
                }
            }
        });
    }
}
