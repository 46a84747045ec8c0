package dev.gatun.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gatun.transport.spi.Bootstrap;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Jobs in which ranks relay the hub's results, two deep. */
class LargeJobTest extends RendezvousRig {
    private static final int SIZE = 80;

    /** Eight copies go out and one comes in. With no relays, the hub would send {@link #SIZE}. */
    private static final int MAX_COPIES = 10;

    /** {@return the kernel's count of the bytes that each rank's thread, and the hub's, has read and written} */
    private static Map<Path, Long> traffic() throws IOException {
        Map<Path, Long> bytes = new HashMap<>();
        try (DirectoryStream<Path> tasks = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
            for (Path task : tasks) {
                try {
                    if (Files.readString(task.resolve("comm")).matches("gatun-(hub|bootstrap)\n")) {
                        bytes.put(
                                task,
                                Files.readAllLines(task.resolve("io")).stream()
                                        .filter(line -> line.matches("[rw]char: .*"))
                                        .mapToLong(line -> Long.parseLong(line.substring("rchar: ".length())))
                                        .sum());
                    }
                } catch (IOException _) {
                    // The thread has just ended.
                }
            }
        }
        return bytes;
    }

    private static long busiestSince(Map<Path, Long> before) throws IOException {
        Map<Path, Long> after = traffic();
        assertThat(after).hasSizeGreaterThan(SIZE);
        after.replaceAll((task, bytes) -> bytes - before.getOrDefault(task, 0L));
        return after.values().stream().max(Long::compare).orElseThrow();
    }

    private static List<CompletableFuture<List<byte[]>>> contribute(List<Bootstrap> ranks, int length) {
        return ranks.stream()
                .map(rank -> rank.allgather(part(rank.rank(), length)))
                .toList();
    }

    private static void assertGathered(List<CompletableFuture<List<byte[]>>> results, int length) {
        byte[][] expected =
                IntStream.range(0, SIZE).mapToObj(rank -> part(rank, length)).toArray(byte[][]::new);
        for (CompletableFuture<List<byte[]>> result : results) {
            assertThat(Arrays.deepEquals(result.join().toArray(), expected)).isTrue();
        }
    }

    @Test
    void noRankMovesMoreThanAFewCopiesOfAnExchangeOrOfEverybodysNotices() throws Exception {
        List<Bootstrap> ranks = job(SIZE, SECRET);
        Map<Path, Long> before = traffic();
        assertGathered(contribute(ranks, 4000), 4000);
        assertThat(busiestSince(before)).isBetween(SIZE * 4000L, SIZE * 4100L * MAX_COPIES);

        List<Events> events = ranks.stream().map(Events::of).toList();
        before = traffic();
        for (Bootstrap rank : ranks) {
            rank.tell(others(rank.rank()).toArray(), bytes("farewell"));
        }
        for (int rank = 0; rank < SIZE; rank++) {
            List<String> heard = new ArrayList<>();
            while (heard.size() < SIZE - 1) {
                heard.add(events.get(rank).notices.take());
            }
            assertThat(heard.stream().sorted())
                    .isEqualTo(others(rank)
                            .mapToObj(source -> source + ":farewell")
                            .sorted()
                            .toList());
        }
        assertThat(busiestSince(before)).isBetween(SIZE * 8L, SIZE * 64L * MAX_COPIES);
    }

    private static IntStream others(int rank) {
        return IntStream.range(0, SIZE).filter(other -> other != rank);
    }

    @Test
    void ranksWhoseRelaysHaveLeftStillHearEverything() throws InterruptedException {
        List<Bootstrap> ranks = job(SIZE, SECRET);
        assertGathered(contribute(ranks, 1), 1);
        List<Bootstrap> leavers = ranks.subList(0, 5);
        List<Bootstrap> stayers = ranks.subList(5, SIZE);
        contribute(leavers, 100);
        leavers.getLast().tell(others(4).toArray(), bytes("last words"));
        leavers.forEach(Bootstrap::close);

        assertGathered(contribute(stayers, 100), 100);
        for (CompletableFuture<List<byte[]>> result : contribute(stayers, 1)) {
            assertThatThrownBy(result::join).hasRootCauseMessage("rank 0 has left the job");
        }
        for (Bootstrap rank : stayers) {
            Events events = Events.of(rank);
            assertThat(events.notices.take()).isEqualTo("4:last words");
            assertThat(events.notices).isEmpty();
            assertThat(events.failure).isNotDone();
        }
    }

    @Test
    void relaysThatLeaveAtOnceOrAmidAResultLoseNothing() {
        List<Bootstrap> ranks = job(SIZE, SECRET);
        contribute(ranks.subList(0, 2), 10_000);
        ranks.subList(0, 2).forEach(Bootstrap::close);
        List<CompletableFuture<List<byte[]>>> results = contribute(ranks.subList(2, SIZE), 10_000);
        ranks.subList(2, 10).forEach(Bootstrap::close);
        assertGathered(results.subList(8, results.size()), 10_000);
    }
}
