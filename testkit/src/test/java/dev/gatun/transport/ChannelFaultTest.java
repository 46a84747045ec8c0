package dev.gatun.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.gatun.testkit.HostileFabric;
import dev.gatun.testkit.HostileRules;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a channel does when its device is short, slow or broken; no real device can be made so on demand. */
class ChannelFaultTest {
    private static final int LARGE = 100_000;

    private static RemoteKey expose(Channel channel, MemorySegment memory) {
        List<byte[]> keys =
                channel.job().allgather(channel.register(memory).key().toBytes());
        return RemoteKey.fromBytes(keys.get((channel.rank() + 1) % channel.size()));
    }

    @Test
    void eachSlowPathIsLoggedOnceWithItsRemedy() {
        Queue<String> lines = new ConcurrentLinkedQueue<>();
        Logger logger = Logger.getLogger("dev.gatun.transport");
        logger.setFilter(record -> !lines.add(record.getMessage()));
        try {
            new HostileFabric(HostileRules.GEMINI).run(1, job -> {
                Channel channel = job.openChannel();
                MemorySegment local = job.allocate(LARGE);
                RemoteKey library = expose(channel, job.allocate(LARGE + 4));
                RemoteKey foreign = expose(channel, MemorySegment.ofArray(new byte[LARGE]));
                channel.get(local, library, 4);
                channel.get(local.asSlice(0, 100), library, 1);
                channel.get(local.asSlice(0, 100), foreign, 0);
                channel.flush();
                assertThat(lines).as("after direct or small transfers").isEmpty();
                for (int i = 0; i < 3; i++) {
                    channel.get(local, library, 1);
                    channel.get(local, foreign, 0);
                    channel.flush();
                }
            });
        } finally {
            logger.setFilter(null);
        }
        assertThat(lines)
                .satisfiesExactly(
                        line -> assertThat(line).contains("hostile", "bounced whole", "same offset"),
                        line -> assertThat(line).contains("hostile", "not library memory", "allocate()"));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3})
    void theDeviceItselfSeesAnUnalignedAriesGetAsGetsAlone(int remoteOffset) {
        HostileFabric fabric = new HostileFabric(HostileRules.ARIES);
        fabric.run(1, job -> {
            Channel channel = job.openChannel();
            channel.get(job.allocate(LARGE + 1).asSlice(1), expose(channel, job.allocate(LARGE + 3)), remoteOffset);
            channel.flush();
            int bounced = remoteOffset == 0 ? 0 : 4;
            assertThat(channel.paths()).isEqualTo(new PathCounters(0, 0, LARGE - bounced, bounced, 0));
        });
        assertThat(fabric.traffic()).isEqualTo(new HostileFabric.Traffic(0, 0, remoteOffset == 0 ? LARGE : LARGE + 4));
    }

    @Test
    void aDeviceOutOfRegistrationsGivesItsReasonAndKeepsWorking() {
        new HostileFabric(HostileRules.ARIES.withRegistrationLimit(2)).run(1, job -> {
            Channel channel = job.openChannel();
            MemorySegment local = job.allocate(8);
            RemoteKey key = expose(channel, job.allocate(8).fill((byte) 7));
            Region last = channel.register(local);
            assertThatThrownBy(() -> channel.register(local)).hasMessageContaining("no more than 2");
            for (MemorySegment into : List.of(local, MemorySegment.ofArray(new byte[8]))) {
                channel.get(into, key, 0);
                assertThatThrownBy(channel::flush).hasMessageContaining("no more than 2");
            }
            last.close();
            channel.get(local, key, 0);
            channel.flush();
            assertThat(local.asByteBuffer().get(7)).isEqualTo((byte) 7);
            job.free(local);
        });
    }

    @Test
    void aBrokenLinkFailsEveryRankAndNamesTheTransport() {
        HostileFabric fabric = new HostileFabric(HostileRules.GEMINI);
        Queue<Throwable> seen = new ConcurrentLinkedQueue<>();
        fabric.run(3, job -> {
            Channel channel = job.openChannel();
            fabric.breakLink(0, 1);
            seen.add(catchThrowable(() -> channel.await(() -> false)));
        });
        assertThat(seen)
                .hasSize(3)
                .allSatisfy(failure -> assertThat(failure)
                        .isInstanceOf(PeerFailedException.class)
                        .hasMessageContaining("cannot be reached over hostile"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"send", "offer", "put"})
    void aDeviceFaultFailsTheJobEvenIfItsRankIgnoresIt(String call) {
        HostileFabric fabric = new HostileFabric(HostileRules.GEMINI);
        fabric.run(2, job -> {
            Channel channel = job.openChannel();
            RemoteKey key = expose(channel, MemorySegment.ofArray(new byte[8]));
            Span span = Span.of(MemorySegment.ofArray(new byte[8]));
            if (job.rank() == 1) {
                fabric.kill(1);
                assertThatThrownBy(() -> {
                            switch (call) {
                                case "send" -> channel.trySend(0, 0, 0, 0, 0, span);
                                case "offer" -> channel.tryOffer(0, 0, 0, 0, 0, span, (_, _) -> {});
                                default -> channel.put(span, key, 0, null);
                            }
                        })
                        .hasMessageContaining("died");
            } else {
                assertThatThrownBy(() -> channel.await(() -> false)).hasMessage("rank 1 failed: the device has died");
            }
        });
    }

    @Test
    void scatteredBytesThatThrowFailTheJobRatherThanHangAFlush() {
        Scattered faulty = new Scattered() {
            @Override
            public void read(long offset, MemorySegment target, long targetOffset, long length) {
                throw new ArithmeticException("a bug in a layout");
            }

            @Override
            public void write(long offset, MemorySegment source, long sourceOffset, long length) {
                read(offset, source, sourceOffset, length);
            }
        };
        new HostileFabric(HostileRules.ARIES).run(1, job -> {
            Channel channel = job.openChannel();
            RemoteKey key = expose(channel, job.allocate(8));
            assertThatThrownBy(() -> channel.put(new Span().set(faulty, 0, 8), key, 0, null))
                    .isInstanceOf(ArithmeticException.class);
            assertThatThrownBy(channel::flush).hasMessageContaining("a bug in a layout");
        });
    }

    @ParameterizedTest
    @ValueSource(longs = {Long.MIN_VALUE, 0})
    void idsAndCountersStartedJustShortOfTheirWrapKeepWorking(long wrapsAt) {
        new HostileFabric(HostileRules.ODD).run(2, job -> {
            Channel channel = job.openChannel();
            OperationTable table =
                    ((Scheduler) field(Channel.class, "scheduler").get(channel)).table;
            for (Operation operation :
                    Stream.generate(() -> table.open(null, new Span())).limit(8).toList()) {
                table.retire(operation);
                table.recycle(operation);
                operation.id += wrapsAt - (3L << 28);
            }
            field(Poller.class, "emptyPolls").setInt(channel.poller(), Integer.MAX_VALUE - 3);
            field(Poller.class, "busyPolls").setInt(channel.poller(), Integer.MAX_VALUE - 3);
            RemoteKey key = expose(channel, MemorySegment.ofArray(new long[20]));
            for (int round = 0; round < 12; round++) {
                MemorySegment out = MemorySegment.ofArray(new byte[150]).fill((byte) round);
                MemorySegment back = MemorySegment.ofArray(new byte[150]);
                channel.put(out, key, 9);
                channel.flush();
                channel.get(back, key, 9);
                assertThat(channel.fetchAdd(key, 0, 1)).isEqualTo(round);
                channel.flush();
                assertThat(back.mismatch(out)).isEqualTo(-1);
            }
            job.barrier();
        });
    }

    private static Field field(Class<?> type, String name) throws NoSuchFieldException {
        Field field = type.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }
}
