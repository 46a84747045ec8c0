package dev.gatun.transport.ugni;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.RemoteKey;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Device;
import dev.gatun.transport.spi.Limits;
import dev.gatun.transport.spi.Transport;
import dev.gatun.transport.spi.TransportProvider;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Proxy;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Large gets and messages must travel by RDMA at any offsets and length. A transport that falls back to copied short
 * sends still delivers the right bytes, so the proof is in the stand-in's counts, not in the transport's own.
 */
@Tag("lab")
class RdmaPathTest {
    private static final int MEBIBYTE = 1 << 20;
    private static final int UNIT = 4;
    private static final int ROOM = MEBIBYTE + 2 * UNIT;

    /** Offers, requests and answers, even for a transfer that is staged in pieces. */
    private static final long CONTROL_BYTES = 2048;

    private static final String BY_SHORT_SENDS = "bytes in short sends";

    @RegisterExtension
    final StandIn standIn = new StandIn();

    enum Way {
        GET,
        MESSAGE
    }

    record Shape(int local, int remote, int length) {
        static List<Shape> all() {
            return IntStream.range(0, UNIT * UNIT * UNIT)
                    .mapToObj(i -> new Shape(i % UNIT, i / UNIT % UNIT, MEBIBYTE + i / UNIT / UNIT))
                    .toList();
        }

        boolean hasMiddleOn(Model model) {
            return model == Model.ARIES || local == remote;
        }
    }

    record Traffic(long shortBytes, long bteGets, long bteGetBytes, long btePuts, long btePutBytes, long fmaGetBytes) {
        Traffic minus(Traffic earlier) {
            return new Traffic(
                    shortBytes - earlier.shortBytes,
                    bteGets - earlier.bteGets,
                    bteGetBytes - earlier.bteGetBytes,
                    btePuts - earlier.btePuts,
                    btePutBytes - earlier.btePutBytes,
                    fmaGetBytes - earlier.fmaGetBytes);
        }
    }

    @ParameterizedTest
    @CsvSource({"ARIES,GET", "ARIES,MESSAGE", "GEMINI,GET", "GEMINI,MESSAGE"})
    void libraryMemoryMovesByRdmaAtEveryAlignment(Model model, Way way) {
        standIn.imitate(model);
        measure(StandIn.provider(), way, Shape.all(), false, false).forEach((shape, traffic) -> {
            assertTravelledByRdma(shape, traffic);
            if (shape.hasMiddleOn(model)) {
                // Bounced bytes would come in several pieces, so one get that holds nearly all of them is direct.
                assertThat(traffic.bteGets).as("gets for %s", shape).isEqualTo(1);
                assertThat(traffic.bteGetBytes).as("direct bytes of %s", shape).isBetween(shape.length - 6L, (long)
                        shape.length);
                assertThat(traffic.fmaGetBytes).as("head and tail of %s", shape).isLessThanOrEqualTo(2 * UNIT);
            } else if (way == Way.MESSAGE) {
                assertThat(List.of(traffic.btePuts, traffic.btePutBytes, traffic.bteGets))
                        .as("the sender's one put of %s", shape)
                        .containsExactly(1L, (long) shape.length, 0L);
            }
        });
    }

    @ParameterizedTest
    @CsvSource({"ARIES,GET", "ARIES,MESSAGE", "GEMINI,GET", "GEMINI,MESSAGE"})
    void heapMemoryAtEitherEndIsStagedAndStillMovesByRdma(Model model, Way way) {
        standIn.imitate(model);
        List<Shape> shapes =
                List.of(new Shape(0, 0, MEBIBYTE), new Shape(1, 3, MEBIBYTE + 1), new Shape(2, 2, MEBIBYTE + 3));
        measure(StandIn.provider(), way, shapes, true, false).forEach(RdmaPathTest::assertTravelledByRdma);
        measure(StandIn.provider(), way, shapes, false, true).forEach(RdmaPathTest::assertTravelledByRdma);
        measure(StandIn.provider(), way, shapes, true, true).forEach(RdmaPathTest::assertTravelledByRdma);
    }

    @ParameterizedTest
    @CsvSource({"ARIES,GET", "ARIES,MESSAGE", "GEMINI,GET", "GEMINI,MESSAGE"})
    void theCheckCatchesATransportThatTakesNoGetAndFallsBackToSends(Model model, Way way) {
        standIn.imitate(model);
        Shape shape = new Shape(0, 0, MEBIBYTE);
        TransportProvider crippled = withoutRdma(TransportProvider.class, StandIn.provider());
        Traffic traffic = measure(crippled, way, List.of(shape), false, false).get(shape);
        assertThatThrownBy(() -> assertTravelledByRdma(shape, traffic))
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining(BY_SHORT_SENDS);
    }

    @ParameterizedTest
    @EnumSource(Way.class)
    void aDeviceThatRefusesEveryGetIsAnErrorAndNotASlowPath(Way way) {
        standIn.set("refuse_gets", 1);
        assertThatThrownBy(() -> measure(StandIn.provider(), way, List.of(new Shape(0, 0, MEBIBYTE)), false, false))
                .isInstanceOf(GatunException.class)
                .hasMessageContainingAll("GNI_PostRdma refused a get of 1048576 bytes", "GNI_RC_ALIGNMENT_ERROR");
        assertThat(standIn.count("smsg_bytes")).isLessThan(CONTROL_BYTES);
    }

    private static void assertTravelledByRdma(Shape shape, Traffic traffic) {
        assertThat(traffic.shortBytes).as("%s for %s", BY_SHORT_SENDS, shape).isLessThan(CONTROL_BYTES);
        assertThat(traffic.bteGetBytes + traffic.btePutBytes)
                .as("bytes on the block transfer engine for %s", shape)
                .isGreaterThanOrEqualTo(shape.length - 2L * UNIT);
    }

    /** Moves each shape from rank 0 to rank 1 and checks the bytes. {@return what the stand-in saw of each} */
    private Map<Shape, Traffic> measure(
            TransportProvider provider, Way way, List<Shape> shapes, boolean heapSource, boolean heapTarget) {
        Map<Shape, Traffic> seen = new LinkedHashMap<>();
        TestRank.run(2, Settings.defaults(), provider, rank -> {
            MemorySegment pattern = rank.pattern(ROOM);
            MemorySegment source = heapSource ? MemorySegment.ofArray(pattern.toArray(JAVA_BYTE)) : pattern;
            MemorySegment target = heapTarget ? MemorySegment.ofArray(new byte[ROOM]) : rank.job.allocate(ROOM);
            MemorySegment wanted = MemorySegment.ofArray(new byte[ROOM]);
            RemoteKey key = rank.exposeAndGetFirstKey(source);
            for (Shape shape : shapes) {
                Traffic before = traffic();
                MemorySegment into = target.fill((byte) 0).asSlice(shape.local, shape.length);
                rank.job.barrier();
                if (rank.id == 0 && way == Way.MESSAGE) {
                    rank.offer(1, source.asSlice(shape.remote, shape.length));
                } else if (rank.id == 1) {
                    if (way == Way.MESSAGE) {
                        rank.accept(into);
                    } else {
                        rank.channel.get(into, key, shape.remote);
                        rank.channel.flush();
                    }
                    MemorySegment.copy(pattern, shape.remote, wanted.fill((byte) 0), shape.local, shape.length);
                    assertThat(target.mismatch(wanted))
                            .as("first wrong byte of %s", shape)
                            .isEqualTo(-1);
                    seen.put(shape, traffic().minus(before));
                }
                rank.job.barrier();
            }
        });
        assertThat(seen).hasSameSizeAs(shapes);
        return seen;
    }

    private Traffic traffic() {
        return new Traffic(
                standIn.count("smsg_bytes"),
                standIn.count("bte_gets"),
                standIn.count("bte_get_bytes"),
                standIn.count("bte_puts"),
                standIn.count("bte_put_bytes"),
                standIn.count("fma_get_bytes"));
    }

    /** {@return the provider, device or transport, changed so that it turns down every get before trying it} */
    private static <T> T withoutRdma(Class<T> type, T real) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (_, method, arguments) -> switch (method.invoke(
                        real, arguments)) {
                    case Device device -> withoutRdma(Device.class, device);
                    case Transport transport -> withoutRdma(Transport.class, transport);
                    case Limits limits -> Limits.sendOnly(limits.eagerBytes(), limits.maxSendBytes());
                    case Object other -> other;
                    case null -> null;
                }));
    }
}
