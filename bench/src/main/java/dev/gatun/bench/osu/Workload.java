package dev.gatun.bench.osu;

import dev.gatun.bench.data.Pattern;
import java.lang.foreign.MemorySegment;
import java.util.Optional;

/** One rank's part in a benchmark over message sizes. */
interface Workload extends Steps {
    /** Makes the views for messages of {@code bytes}, so that steps allocate nothing. */
    void resize(long bytes);

    /** Does one iteration on data unique to {@code round}. {@return what was wrong with it on this rank} */
    Optional<String> check(int round);

    /** Releases what it opened. */
    default void finish() {}

    /** {@return where {@code received} differs from what {@code sender} should have sent} */
    static Optional<String> mismatch(Pattern expected, MemorySegment received, int sender) {
        long at = expected.firstMismatch(received);
        return at < 0 ? Optional.empty() : Optional.of("byte " + at + " from rank " + sender + " is wrong");
    }
}
