package dev.gatun.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.bench.FaultyTransport.Call;
import dev.gatun.bench.FaultyTransport.Fault;
import dev.gatun.transport.GatunException;
import dev.gatun.transport.spi.GetAlignment;
import dev.gatun.transport.spi.Limits;
import dev.gatun.transport.spi.Probe;
import dev.gatun.transport.spi.Transfer;
import dev.gatun.transport.spi.TransportProvider;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiPredicate;
import org.junit.jupiter.api.Test;

/** Each fault is put beneath the command, which must name it. */
class ValidateFaultsTest {
    private static final TransportProvider HEALTHY_TCP = FaultyTransport.of("tcp", Call::proceed);

    private static List<String> failuresOverShm(int ranks, Fault fault) throws Exception {
        return Validated.run(ranks, List.of(FaultyTransport.of("shm", fault))).failures();
    }

    private static Transfer posted(Call call, Transfer.Kind kind) {
        return call.method().equals("tryPost") && call.args()[0] instanceof Transfer transfer && transfer.kind() == kind
                ? transfer
                : null;
    }

    @Test
    void aCorruptedByteIsNamedWithItsPairOperationAndSize() throws Exception {
        TransportProvider tcp = FaultyTransport.corruptingTcp(call -> call.rank() == 1 && call.peer() == 0);
        List<String> failures = Validated.run(2, List.of(tcp)).failures();
        for (String operation : List.of("send", "put", "get")) {
            assertThat(failures)
                    .anyMatch(line ->
                            line.matches("tcp %s FAIL rank 1 to rank 0: %s of 511 bytes, .*first bad byte at 301 is.*"
                                    .formatted(operation, operation)));
        }
        assertThat(failures)
                .anyMatch(line -> line.matches("tcp collectives FAIL rank 0: .*first bad byte at.*"))
                .noneMatch(line -> line.contains("rank 0 to rank 1"));
    }

    @Test
    void aByteWrittenPastTheEndIsNamed() throws Exception {
        List<String> failures = failuresOverShm(2, call -> {
            Transfer get = posted(call, Transfer.Kind.GET);
            if (get != null && get.length() == 13 && call.rank() == 0) {
                long end = get.localOffset() + get.length();
                if (get.localSegment().isNative()) {
                    MemorySegment wider = widened(get, end + 1);
                    wider.set(JAVA_BYTE, end, (byte) ~wider.get(JAVA_BYTE, end));
                }
            }
            return call.proceed();
        });
        assertThat(failures)
                .singleElement()
                .asString()
                .contains("rank 1 to rank 0: get of 13 bytes", "first bad byte at 13, outside the destination");
    }

    @SuppressWarnings("restricted") // A device is not bound by a segment's size.
    private static MemorySegment widened(Transfer transfer, long bytes) {
        return transfer.localSegment().reinterpret(bytes);
    }

    @Test
    void anAtomicThatTakesNoEffectIsNamed() throws Exception {
        List<String> failures = failuresOverShm(2, call -> {
            Transfer add = posted(call, Transfer.Kind.FETCH_ADD);
            if (add == null || call.rank() == 0) {
                return call.proceed();
            }
            add.complete(0);
            return true;
        });
        assertThat(failures).singleElement().asString().startsWith("shm atomics FAIL rank 1 to rank 0: fetch-add");
    }

    /** Delays the 8-byte messages between the chosen ranks, since those are the ones that time a link. */
    private static Fault throttle(BiPredicate<Integer, Integer> between) {
        return call -> {
            if (call.isSend() && (int) call.args()[7] == Long.BYTES && between.test(call.rank(), call.peer())) {
                LockSupport.parkNanos(Duration.ofMillis(1).toNanos());
            }
            return call.proceed();
        };
    }

    @Test
    void oneThrottledLinkIsNamed() throws Exception {
        assertThat(failuresOverShm(3, throttle((from, to) -> from + to == 2)))
                .singleElement()
                .asString()
                .startsWith("shm links FAIL rank 0 and rank 2: ");
    }

    @Test
    void aRankWhoseLinksAreAllSlowIsNamed() throws Exception {
        assertThat(failuresOverShm(3, throttle((from, to) -> from == 1 || to == 1)))
                .hasSize(3)
                .first()
                .isEqualTo("shm links FAIL rank 1: all its links are slow");
    }

    /** Makes the open transport state other limits than its probe promised. */
    private static Fault crippled(Limits.Access access, GetAlignment alignment) {
        return call -> {
            Object result = call.proceed();
            return result instanceof Limits real
                    ? new Limits(
                            real.maxInlineBytes(),
                            real.eagerBytes(),
                            real.maxSendBytes(),
                            access,
                            real.maxTransferBytes(),
                            alignment,
                            real.atomics(),
                            real.maxRegistrations())
                    : result;
        };
    }

    @Test
    void largeMessagesThatLeaveTheRdmaPathFail() throws Exception {
        assertThat(failuresOverShm(2, crippled(Limits.Access.NONE, GetAlignment.NONE)))
                .anyMatch(line -> line.matches("shm rdma path FAIL .*message of 262144 bytes.* left the RDMA path.*"));
    }

    @Test
    void unalignedGetsThatAreBouncedFail() throws Exception {
        assertThat(failuresOverShm(2, crippled(Limits.Access.MAPPED, new GetAlignment(4, 4, 4))))
                .anyMatch(line -> line.matches("shm unaligned gets FAIL .*offsets 3 and 1 left the RDMA path.*"));
    }

    @Test
    void unalignedGetsThatCollapseInsideTheDeviceFail() throws Exception {
        List<String> failures = failuresOverShm(2, call -> {
            Transfer get = posted(call, Transfer.Kind.GET);
            if (get != null && get.length() > 200_000 && get.remoteAddress() % 4 != 0) {
                LockSupport.parkNanos(Duration.ofMillis(2).toNanos());
            }
            return call.proceed();
        });
        assertThat(failures).hasSize(2).allMatch(line -> line.matches("shm unaligned gets FAIL .* collapses to .*"));
    }

    @Test
    void aLinkThatDropsEverythingTimesOutAndIsNamed() throws Exception {
        TransportProvider silent = FaultyTransport.of("shm", call -> call.isSend() ? true : call.proceed());
        assertThat(Validated.run(2, List.of(silent), "--timeout", "1.5s").failures())
                .isNotEmpty()
                .allMatch(
                        line -> line.matches("shm run FAIL rank .: integrity with rank . did not end within 1.5 s.*"));
    }

    @Test
    void aDeviceErrorIsReportedAndTheNextTransportIsStillChecked() throws Exception {
        TransportProvider shm = FaultyTransport.of("shm", call -> {
            if (call.method().equals("register") && call.rank() == 1) {
                throw new GatunException("no more locked memory");
            }
            return call.proceed();
        });
        Validated run = Validated.run(2, List.of(shm, HEALTHY_TCP));
        assertThat(run.failures()).containsExactly("shm run FAIL rank 1: no more locked memory");
        assertThat(run.out()).containsPattern("tcp +links +pass").doesNotContainPattern("shm +send +pass");
    }

    @Test
    void aTransportThatOneRankLacksFailsAndIsCheckedBetweenTheOthers() throws Exception {
        TransportProvider down = FaultyTransport.of(
                "shm", call -> call.method().equals("probe") ? new Probe.Unusable("the port is down") : call.proceed());
        TransportProvider up = FaultyTransport.of("shm", Call::proceed);
        Validated run = Validated.run(3, rank -> List.of(rank == 1 ? down : up, HEALTHY_TCP));
        assertThat(run.failures()).containsExactly("shm device FAIL rank 1: unusable: the port is down");
        assertThat(run.out())
                .containsPattern("shm +links +pass +one pair")
                .containsPattern("tcp +links +pass +3 pairs");
    }

    @Test
    void aSoakGoesOnUntilAFaultAppears() throws Exception {
        AtomicInteger channels = new AtomicInteger();
        TransportProvider ageing = FaultyTransport.of("shm", call -> {
            if (call.method().equals("openTransport") && call.rank() == 0) {
                channels.incrementAndGet();
            }
            // One channel carries the messages, and each pass opens another.
            if (call.isSend() && channels.get() > 3) {
                call.damage();
            }
            return call.proceed();
        });
        Validated run = Validated.run(2, List.of(ageing), "--duration", "1h");
        assertThat(run.failures()).anyMatch(line -> line.contains("first bad byte at 301"));
        assertThat(run.out()).contains("in the last of 3 passes");
    }
}
