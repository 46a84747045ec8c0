package dev.gatun.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.testkit.Child;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Bootstrap;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;

/** Ranks, as threads or processes, that meet at one loopback address and end with the test. */
abstract class RendezvousRig {
    static final String SECRET = "sixteen or more bytes";

    final InetSocketAddress address = freeAddress();
    final Queue<AutoCloseable> open = new ConcurrentLinkedQueue<>();
    Settings settings = Settings.defaults();

    @AfterEach
    void closeAll() throws Exception {
        // Processes first, since a rank waits a little for a hub that is stopped.
        for (AutoCloseable each : open.stream()
                .sorted(Comparator.comparing(Bootstrap.class::isInstance))
                .toList()) {
            each.close();
        }
    }

    private static InetSocketAddress freeAddress() {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), socket.getLocalPort());
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    CompletableFuture<Bootstrap> join(int rank, int size, String secret) {
        return CompletableFuture.supplyAsync(
                () -> {
                    Bootstrap bootstrap = Rendezvous.join(address, rank, size, bytes(secret), settings);
                    open.add(bootstrap);
                    return bootstrap;
                },
                task -> Thread.ofPlatform().daemon().start(task));
    }

    /** Rank 0 starts last, so the others have to call more than once. */
    List<Bootstrap> job(int size, String secret) {
        List<CompletableFuture<Bootstrap>> ranks = IntStream.range(0, size)
                .mapToObj(i -> join(size - 1 - i, size, secret))
                .toList();
        return ranks.reversed().stream().map(CompletableFuture::join).toList();
    }

    Child process(int rank, int size, String scenario) {
        Map<String, String> variables = new HashMap<>(Map.of("MASTER_ADDR", "localhost", "GATUN_SECRET", SECRET));
        variables.putAll(Map.of("MASTER_PORT", "" + address.getPort(), "RANK", "" + rank, "WORLD_SIZE", "" + size));
        Child child = Child.start(variables, Child.java(Scenario.class, scenario));
        open.add(child);
        return child;
    }

    static byte[] part(int rank, int length) {
        byte[] part = new byte[length];
        new Random(31L * length + rank).nextBytes(part);
        return part;
    }

    /** Checks the promise that survivors hear of a failure within five seconds. */
    static void assertPrompt(Runnable failureAndItsNews) {
        long start = System.nanoTime();
        failureAndItsNews.run();
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofSeconds(5));
    }
}
