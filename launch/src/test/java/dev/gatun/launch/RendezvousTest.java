package dev.gatun.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gatun.testkit.Child;
import dev.gatun.transport.GatunException;
import dev.gatun.transport.PeerFailedException;
import dev.gatun.transport.net.OtherVersion;
import dev.gatun.transport.spi.Bootstrap;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RendezvousTest extends RendezvousRig {
    private SocketChannel callOnceListening() throws IOException, InterruptedException {
        while (true) {
            try {
                SocketChannel channel = SocketChannel.open(address);
                open.add(channel);
                return channel;
            } catch (ConnectException _) {
                Thread.sleep(2);
            }
        }
    }

    @Test
    void exchangesOfAnySizeArriveInOrderAtEveryRank() {
        List<Bootstrap> ranks = job(5, SECRET);
        List<Integer> lengths = List.of(0, 1, 65_536, 3_000_000, 7);
        Map<Bootstrap, List<CompletableFuture<List<byte[]>>>> results = new HashMap<>();
        for (Bootstrap rank : ranks) {
            results.put(
                    rank,
                    lengths.stream()
                            .map(n -> rank.allgather(part(rank.rank(), n)))
                            .toList());
        }
        for (int round = 0; round < lengths.size(); round++) {
            for (Bootstrap rank : ranks) {
                List<byte[]> all = results.get(rank).get(round).join();
                assertThat(all).hasSize(5);
                for (int source = 0; source < 5; source++) {
                    assertThat(all.get(source)).isEqualTo(part(source, lengths.get(round)));
                }
            }
        }
    }

    @Test
    void theJobsSecretIsSharedAndNewEachTime() {
        List<Bootstrap> first = job(2, SECRET);
        List<Bootstrap> second = job(2, SECRET);
        assertThat(first.getFirst().secret()).isEqualTo(first.getLast().secret());
        assertThat(second.getFirst().secret()).isNotEqualTo(first.getFirst().secret());
    }

    @Test
    void aNoticeSurvivesItsSendersCloseAndALateListener() throws InterruptedException {
        List<Bootstrap> ranks = job(3, SECRET);
        ranks.get(0).tell(new int[] {2}, bytes("first"));
        ranks.get(0).close();
        ranks.get(1).tell(new int[] {0, 2}, bytes("second"));
        ranks.get(1).close();
        Events events = Events.of(ranks.get(2));
        assertThat(List.of(events.notices.take(), events.notices.take())).containsExactly("0:first", "1:second");
        assertThat(events.failure).isNotDone();
    }

    @Test
    void anExchangeFailsOnlyIfARankLeftWithoutContributing() {
        List<Bootstrap> ranks = job(3, SECRET);
        CompletableFuture<List<byte[]>> abandoned = ranks.get(1).allgather(bytes("b"));
        ranks.get(1).close();
        CompletableFuture<List<byte[]>> first = ranks.get(0).allgather(bytes("a"));
        CompletableFuture<List<byte[]>> second = ranks.get(0).allgather(bytes("never"));
        assertThat(ranks.get(2).allgather(bytes("c")).join()).containsExactly(bytes("a"), bytes("b"), bytes("c"));
        assertThat(first.join()).hasSize(3);
        assertThat(abandoned).isCompletedExceptionally();
        assertThatThrownBy(second::join).hasRootCauseMessage("rank 1 has left the job");
        assertThatThrownBy(ranks.get(2).allgather(bytes("never"))::join).hasRootCauseMessage("rank 1 has left the job");
    }

    @Test
    void anAbortReachesEveryOtherRankAndEndsExchanges() {
        List<Bootstrap> ranks = job(3, SECRET);
        CompletableFuture<List<byte[]>> pending = ranks.get(2).allgather(bytes("c"));
        ranks.get(0).abort("failed: no input");
        ranks.get(0).close();
        for (Bootstrap other : ranks.subList(1, 3)) {
            assertThat(Events.of(other).failure.join())
                    .isInstanceOf(PeerFailedException.class)
                    .hasMessage("rank 0 failed: no input");
        }
        assertThatThrownBy(pending::join).hasRootCauseMessage("rank 0 failed: no input");
    }

    @Test
    void theTimeoutNamesTheMissingRanks() {
        settings = settings.with("join-timeout", "1500ms");
        for (CompletableFuture<Bootstrap> rank : List.of(join(0, 6, SECRET), join(2, 6, SECRET))) {
            assertThatThrownBy(rank::join).hasMessageContaining("ranks 1, 3-5 did not join the job within 1500ms");
        }
    }

    @Test
    void theTimeoutNamesRankZeroAndItsAddress() {
        settings = settings.with("join-timeout", "100ms");
        assertThatThrownBy(join(1, 2, SECRET)::join)
                .hasMessageContainingAll("rank 0 did not join", "127.0.0.1:" + address.getPort());
    }

    @Test
    void ranksThatDisagreeAboutTheSizeAllFail() {
        for (CompletableFuture<Bootstrap> rank : List.of(join(0, 2, SECRET), join(1, 3, SECRET))) {
            assertThatThrownBy(rank::join).hasMessageContaining("rank 1 says that the job has 3 ranks, not 2");
        }
    }

    @Test
    void twoClaimsToOneRankFailTheJob() {
        for (CompletableFuture<Bootstrap> rank : List.of(join(0, 3, SECRET), join(1, 3, SECRET), join(1, 3, SECRET))) {
            assertThatThrownBy(rank::join).hasMessageContaining("two processes both say that they are rank 1");
        }
    }

    @Test
    void anotherProtocolVersionIsRefusedAtBothEnds() throws Exception {
        CompletableFuture<Bootstrap> zero = join(0, 2, SECRET);
        SocketChannel channel = callOnceListening();
        assertThatThrownBy(() -> OtherVersion.call(bytes(SECRET), 1).advance(channel))
                .hasMessageContaining("run the same release");
        assertThatThrownBy(zero::join).hasMessageContaining("rank 1 speaks a Gatun protocol version other than");
    }

    @Test
    void straysNeitherJoinNorStallTheJobAndThePortThenCloses() throws Exception {
        CompletableFuture<Bootstrap> zero = join(0, 2, SECRET);
        Random random = new Random(20);
        for (int stray = 0; stray < 200; stray++) {
            Socket socket = callOnceListening().socket();
            if (stray % 4 == 0) {
                socket.getOutputStream().write(part(stray, random.nextInt(200)));
            }
        }
        assertThatThrownBy(join(1, 2, "another job's own secret")::join)
                .hasMessageContaining("different secret")
                .hasMessageNotContaining(SECRET);
        assertThat(zero).isNotDone();

        assertThat(join(1, 2, SECRET).join().size()).isEqualTo(2);
        assertThat(zero.join().rank()).isZero();
        job(2, SECRET);
    }

    @Test
    void withoutASecretOnlyLoopbackIsAllowed() {
        assertThat(job(2, "")).hasSize(2);
        InetSocketAddress everywhere = new InetSocketAddress(address.getPort());
        assertThatThrownBy(() -> Rendezvous.join(everywhere, 0, 2, new byte[0], settings))
                .isInstanceOf(GatunException.class)
                .hasMessageContaining("needs a secret");
        assertThatThrownBy(join(0, 2, "short")::join).hasMessageContaining("can be guessed");
    }

    @Test
    void aPortInUseIsNamed() throws IOException {
        try (ServerSocket taken = new ServerSocket(address.getPort(), 1, address.getAddress())) {
            assertThatThrownBy(join(0, 2, SECRET)::join)
                    .hasMessageContainingAll(":" + taken.getLocalPort(), "choose another port");
        }
    }

    @Test
    void aKilledRankZeroIsNamedToTheOthers() {
        List<Child> ranks =
                IntStream.range(0, 3).mapToObj(rank -> process(rank, 3, "wait")).toList();
        ranks.forEach(rank -> rank.await("the exchange", () -> rank.out().contains("gathered 0,1,2")));
        assertPrompt(() -> {
            ranks.getFirst().close();
            for (Child survivor : ranks.subList(1, 3)) {
                assertThat(survivor.awaitExit()).isEqualTo(1);
                assertThat(survivor.err()).contains("PeerFailedException: rank 0 died");
            }
        });
    }

    @Test
    void aDeathIsStillReportedAfterRankZeroHasFinished() {
        List<Child> ranks = new ArrayList<>();
        for (int rank = 0; rank < 3; rank++) {
            ranks.add(process(rank, 3, "zero-leaves"));
        }
        ranks.get(0).awaitLine("closed");
        ranks.get(2).awaitLine("rank 2 of 3");
        assertPrompt(() -> {
            ranks.get(2).close();
            assertThat(ranks.get(1).awaitExit()).isEqualTo(1);
        });
        assertThat(ranks.get(1).err()).contains("rank 2 died");
        assertThat(ranks.get(0).awaitExit()).isZero();
    }

    @Test
    void closeReturnsWhileTheHubIsStopped() {
        Child zero = process(0, 2, "sleep");
        Bootstrap one = join(1, 2, SECRET).join();
        zero.signal(zero.pid(), "STOP");
        CompletableFuture<List<byte[]>> pending = one.allgather(new byte[15 << 20]);
        one.close();
        assertThat(pending).isCompletedExceptionally();
    }
}
