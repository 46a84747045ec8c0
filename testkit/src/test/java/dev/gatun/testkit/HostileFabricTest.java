package dev.gatun.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gatun.transport.spi.Member;
import dev.gatun.transport.spi.Registration;
import dev.gatun.transport.spi.Transfer;
import dev.gatun.transport.spi.Transport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The test double must really be as strict as the suites that rely on it assume. */
class HostileFabricTest {
    private final HostileFabric fabric = new HostileFabric(HostileRules.GEMINI);
    private final Transport transport = openLoopback();
    private final Arena arena = Arena.ofShared();
    private final MemorySegment remote = arena.allocate(64, 64).fill((byte) 1);
    private final MemorySegment local = Arena.ofAuto().allocate(64, 64);
    private final Registration remoteKey = transport.register(remote);
    private final Registration localKey = transport.register(local);
    private final List<Long> completed = new ArrayList<>();
    private Runnable onCompletion = () -> {};

    private Transport openLoopback() {
        Member rankZero = (Member)
                Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {Member.class}, (_, _, _) -> 0);
        Transport opened = fabric.open(rankZero).openTransport(0, 1, 1, null);
        opened.connect(0, 0, opened.address());
        return opened;
    }

    private void postGet(long from, long to, long length) {
        Transfer get = (Transfer) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Transfer.class},
                (self, method, args) -> switch (method.getName()) {
                    case "kind" -> Transfer.Kind.GET;
                    case "peer" -> 0;
                    case "length" -> length;
                    case "localSegment" -> local;
                    case "localOffset" -> to;
                    case "localRegistration" -> localKey;
                    case "remoteAddress" -> remote.address() + from;
                    case "remoteKey0" -> remoteKey.key0();
                    case "remoteKey1" -> remoteKey.key1();
                    case "equals" -> self == args[0];
                    case "complete" -> {
                        onCompletion.run();
                        yield completed.add(from);
                    }
                    default -> throw new AssertionError(method);
                });
        while (!transport.tryPost(get)) {
            transport.poll();
        }
    }

    private void awaitCompletions(int count) {
        while (completed.size() < count) {
            transport.poll();
        }
    }

    private void assertViolation(String what, Runnable misuse) {
        assertThatThrownBy(misuse::run).hasMessageContaining(what);
        assertThatThrownBy(fabric::verify).hasMessageContainingAll(what, "hostile.seed");
    }

    @Test
    void bytesMoveOnlyAtCompletionAndCompletionsAreReordered() {
        postGet(0, 0, 4);
        assertThat(local.asByteBuffer().get(0)).isZero();
        awaitCompletions(1);
        assertThat(local.asByteBuffer().get(0)).isOne();
        IntStream.range(1, 16).forEach(i -> postGet(4L * i, 4L * i, 4));
        awaitCompletions(16);
        assertThat(local.mismatch(remote)).isEqualTo(-1);
        assertThat(completed).isNotEqualTo(completed.stream().sorted().toList());
    }

    @ParameterizedTest
    @CsvSource({
        "1,0,4,source is misaligned",
        "0,2,4,destination is misaligned",
        "0,0,5,length is misaligned",
        "0,0,0,empty",
        "64,0,4,leaves its registration",
        "0,64,4,leaves its registration"
    })
    void aGetOutsideTheRulesIsCaught(long from, long to, long length, String what) {
        assertViolation(what, () -> {
            postGet(from, to, length);
            awaitCompletions(1);
        });
    }

    @Test
    void memoryFreedInFlightIsCaught() {
        postGet(0, 0, 4);
        arena.close();
        assertViolation("freed under the device", () -> awaitCompletions(1));
    }

    @Test
    void aRegistrationClosedInFlightIsCaught() {
        postGet(0, 0, 4);
        localKey.close();
        assertViolation("registration is closed", () -> awaitCompletions(1));
    }

    @Test
    void aSecondThreadIsCaught() {
        onCompletion = () -> CompletableFuture.runAsync(transport::isFlushed, task -> new Thread(task).start())
                .join();
        postGet(0, 0, 4);
        assertViolation("two threads", () -> awaitCompletions(1));
    }

    @Test
    void aLeakedRegistrationIsCaught() {
        transport.halt();
        localKey.close();
        assertViolation("1 registrations were leaked", transport::close);
    }
}
