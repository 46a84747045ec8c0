package dev.gatun.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.testkit.Child;
import dev.gatun.transport.spi.Bootstrap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** News of a failure does not wait for a rank that is stopped, even if that one holds the hub or relays for others. */
class PausedRankTest extends RendezvousRig {
    private final Map<Integer, Child> processes = new HashMap<>();

    /** Starts a job and stops the first of its {@code separate} processes. {@return the other ranks} */
    private List<Bootstrap> startAndPause(int size, int... separate) throws InterruptedException {
        for (int rank : separate) {
            processes.put(rank, process(rank, size, "sleep"));
        }
        List<CompletableFuture<Bootstrap>> joining = IntStream.range(0, size)
                .filter(rank -> !processes.containsKey(rank))
                .mapToObj(rank -> join(rank, size, SECRET))
                .toList();
        List<Bootstrap> threads = joining.stream().map(CompletableFuture::join).toList();
        threads.stream().map(rank -> rank.allgather(bytes(""))).toList().forEach(CompletableFuture::join);
        // Joining does not wait for the calls between ranks.
        Thread.sleep(500);
        Child paused = processes.get(separate[0]);
        paused.signal(paused.pid(), "STOP");
        return threads;
    }

    private static void assertAllHear(List<Bootstrap> ranks, String news, Runnable failure) {
        assertPrompt(() -> {
            failure.run();
            ranks.forEach(rank -> assertThat(Events.of(rank).failure.join()).hasMessageStartingWith(news));
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aDeathIsNamedWhileRankZeroIsPaused(int victim) throws InterruptedException {
        assertAllHear(startAndPause(4, 0, victim), "rank " + victim + " died", processes.get(victim)::close);
    }

    @Test
    void whileRankZeroIsPausedAnAbortIsNamedAndACloseIsNoDeath() throws InterruptedException {
        List<Bootstrap> ranks = startAndPause(5, 0);
        ranks.get(3).close();
        assertAllHear(
                ranks.subList(0, 2),
                "rank 3 failed: no input",
                () -> ranks.get(2).abort("failed: no input"));
    }

    @Test
    void aDeathIsNamedWhileARelayIsPaused() throws InterruptedException {
        assertAllHear(startAndPause(12, 1, 5), "rank 5 died", processes.get(5)::close);
    }
}
