package dev.gatun.transport.tcp;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gatun.transport.Settings;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How connections are made and ended. One thread drives both ranks, so only one of them polls at a time. */
class ConnectionTest {
    private static final byte[] SECRET = "the secret of this job".getBytes(US_ASCII);
    private static final byte[] OTHER_SECRET = "the secret of another job".getBytes(US_ASCII);
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private final List<AutoCloseable> opened = new ArrayList<>();

    // Closing would outlast the test's deadline, if it waited for a peer to poll.
    private Settings settings = Settings.defaults().with("close-timeout", "1h");
    private boolean singleHost;
    private Rank zero;
    private Rank one;

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable each : opened) {
            each.close();
        }
        opened.clear();
    }

    private <T extends AutoCloseable> T own(T resource) {
        opened.add(resource);
        return resource;
    }

    private Rank rank(int rank, byte[] secret) {
        return own(new Rank(rank, secret, singleHost, settings));
    }

    private void openPair() {
        zero = rank(0, SECRET);
        one = rank(1, SECRET);
        zero.introduce(List.of(one.endpoint()));
        one.introduce(List.of(zero.endpoint()));
    }

    private static List<Long> numbers(int count) {
        return LongStream.range(0, count).boxed().toList();
    }

    /** {@return places that are not rank 1: another job's rank 1, another rank, nobody, and somebody silent} */
    private List<InetSocketAddress> wrongEndpoints() throws IOException {
        ServerSocket silent = own(new ServerSocket());
        silent.bind(ANY_PORT);
        return List.of(
                rank(1, OTHER_SECRET).endpoint(),
                rank(0, SECRET).endpoint(),
                (InetSocketAddress) own(SocketChannel.open()).bind(ANY_PORT).getLocalAddress(),
                (InetSocketAddress) silent.getLocalSocketAddress());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void ranksThatCallEachOtherAtOnceKeepOrder(boolean onOneHost) throws Exception {
        singleHost = onOneHost;
        for (int round = 0; round < 10; round++) {
            openPair();
            for (int number = 0; number < 20; number++) {
                zero.send(number);
                one.send(number);
            }
            assertThat(zero.receive(20)).isEqualTo(numbers(20));
            assertThat(one.receive(20)).isEqualTo(numbers(20));
            closeAll();
        }
    }

    @Test
    void nothingIsConnectedUntilItIsUsed() {
        openPair();
        zero.transport.poll();
        assertThat(zero.transport.isConnected(1) || one.transport.isConnected(0))
                .isFalse();
        one.send(0);
        zero.receive(1);
        assertThat(zero.transport.isConnected(1) && one.transport.isConnected(0))
                .isTrue();
    }

    @Test
    void messagesLeaveThoughTheirSenderNeverPolls() throws InterruptedException {
        openPair();
        zero.send(0);
        assertThat(one.receive(1)).isEqualTo(numbers(1));
        Thread.sleep(100);
        LongStream.range(1, 1000).forEach(zero::send);
        assertThat(one.receive(1000)).isEqualTo(numbers(1000));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void closingLosesNothingAndDoesNotWaitForThePeerToPoll(int closingRank) {
        openPair();
        Rank closing = closingRank == 0 ? zero : one;
        Rank idle = closingRank == 0 ? one : zero;
        idle.send(-1);
        idle.pollUntil(idle.transport::isFlushed);
        // More than the idle rank's kernel takes, so that a reset would discard the rest.
        int count = 16;
        for (int number = 0; number < count; number++) {
            assertThat(closing.trySend(number, 32 << 10)).isTrue();
        }
        closing.pollUntil(closing.transport::isFlushed);
        closing.close();
        idle.send(-2);

        assertThat(idle.receive(count)).isEqualTo(numbers(count));
        assertThat(idle.awaitLinkDown()).isNotEmpty();
        assertThat(idle.trySend(-3, 8) && idle.transport.isFlushed()).isTrue();
    }

    @Test
    void aPeerThatDoesNotReadIsNotDeadAndHoldsUpNobodyElse() throws InterruptedException {
        settings = settings.with("link-timeout", "2s");
        openPair();
        zero.send(0);
        zero.pollUntil(zero.transport::isFlushed);
        int sent = 1;
        while (zero.trySend(sent, Frame.MAX_PAYLOAD_BYTES)) {
            sent++;
        }
        assertThat(zero.transport.trySend(0, 1, 7, 0, 0, MemorySegment.NULL, 0, 0))
                .isTrue();
        assertThat(zero.receive(1)).containsExactly(7L);
        Thread.sleep(2500);
        zero.transport.poll();

        assertThat(one.receive(sent)).isEqualTo(numbers(sent));
        assertThat(zero.recorder.linksDown).isEmpty();
    }

    @Test
    void addressesThatLeadElsewhereArePassedOver() throws IOException {
        zero = rank(0, SECRET);
        one = rank(1, SECRET);
        zero.introduce(Stream.concat(wrongEndpoints().stream(), Stream.of(one.endpoint()))
                .toList());
        one.introduce(List.of(zero.endpoint()));
        zero.send(0);

        assertThat(one.receive(1)).containsExactly(0L);
    }

    @Test
    void whenNoAddressLeadsToThePeerTheErrorSaysWhatEachDid() throws IOException {
        settings = settings.with("tcp.handshake-timeout", "1s");
        zero = rank(0, SECRET);
        zero.introduce(wrongEndpoints());
        zero.send(0);

        assertThat(zero.awaitLinkDown())
                .contains("another job", "it is rank 0", "refused", "GATUN_TCP_HANDSHAKE_TIMEOUT", "GATUN_NETWORK");
        assertThat(zero.transport.isFlushed()).isTrue();
    }

    @Test
    void strayConnectionsNeitherJoinNorStallNorPileUp() throws IOException {
        openPair();
        List<Socket> silent = new ArrayList<>();
        for (int i = 0; i < 2 * Listener.MAX_STRANGERS; i++) {
            silent.add(
                    own(new Socket(one.endpoint().getAddress(), one.endpoint().getPort())));
        }
        Socket browser =
                own(new Socket(one.endpoint().getAddress(), one.endpoint().getPort()));
        browser.getOutputStream().write("GET /a/path/to/forty/bytes/ HTTP/1.0\r\n\r\n".getBytes(US_ASCII));
        Rank otherJob = rank(0, OTHER_SECRET);
        otherJob.introduce(List.of(one.endpoint()));
        otherJob.send(666);
        assertThat(otherJob.awaitLinkDown()).contains("another job");
        zero.send(0);

        assertThat(one.receive(1)).containsExactly(0L);
        assertThat(one.recorder.linksDown).isEmpty();
        assertThat(browser.getInputStream().read()).isEqualTo(-1);
        // Sooner than silence alone would have had it dropped.
        silent.getFirst().setSoTimeout(5000);
        assertThat(silent.getFirst().getInputStream().read()).isEqualTo(-1);
    }

    @Test
    void aJobOnOneHostListensOnLoopbackOnly() {
        singleHost = true;
        assertThat(rank(0, SECRET).device.switchboard.endpoints())
                .singleElement()
                .matches(endpoint -> endpoint.getAddress().isLoopbackAddress());
    }

    @Test
    void aJobOnManyHostsNeedsASecret() {
        assertThatThrownBy(() -> rank(0, new byte[0])).hasMessageContaining("no secret");
    }

    @Test
    void closingReleasesEveryDescriptor() throws Exception {
        long before = 0;
        for (int round = 0; round < 6; round++) {
            openPair();
            zero.send(0);
            one.receive(1);
            closeAll();
            // The JDK keeps a few from its first use of sockets.
            before = round == 0 ? openDescriptors() : before;
        }
        assertThat(openDescriptors()).isLessThanOrEqualTo(before);
    }

    private static long openDescriptors() throws IOException {
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            return descriptors.count();
        }
    }
}
