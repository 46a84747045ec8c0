package dev.gatun.bench.validate;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gatun.bench.report.Json;
import dev.gatun.transport.Exchange;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;

/**
 * Shares results and decisions outside the transport under test, which therefore cannot spoil them. Every rank makes
 * the same calls.
 */
record Council(int rank, Exchange exchange) {
    /** {@return the items of all ranks, in rank order} */
    <T> List<T> pool(List<T> mine, Class<T[]> type) {
        return exchange.allgather(Json.text(mine).getBytes(UTF_8)).stream()
                .flatMap(theirs -> Arrays.stream(Json.parse(new String(theirs, UTF_8), type)))
                .toList();
    }

    /** {@return what {@code decision} gives on rank 0, which alone is asked} */
    <T> List<T> decide(Supplier<List<T>> decision, Class<T[]> type) {
        return pool(rank == 0 ? decision.get() : List.of(), type);
    }

    /** {@return whether any rank says yes} */
    boolean any(boolean mine) {
        return pool(List.of(mine), Boolean[].class).contains(true);
    }
}
