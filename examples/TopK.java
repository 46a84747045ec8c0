import dev.gatun.collectives.Buffer;
import dev.gatun.collectives.Communicator;
import dev.gatun.collectives.Datatype;

// A new collective on the public API: gatun run -n 3 examples/TopK.java
// Every rank learns the k largest of all ranks' values, in about 2 log2(ranks) steps of at most k values.

void main() {
    try (var world = Communicator.open();
            // On a duplicate, the collective's messages can never meet the program's own.
            var own = world.duplicate()) {
        // Rank r has the first 2r multiples of 10 + r, so rank 0 has nothing.
        long[] mine = LongStream.rangeClosed(1, 2L * world.rank())
                .map(i -> i * (10 + world.rank()))
                .toArray();
        IO.println(Arrays.toString(topK(own, mine, 5)));
    }
}

/** Returns the largest {@code k} values, or all if there are fewer, ascending. Every rank calls it with the same k. */
long[] topK(Communicator ranks, long[] values, int k) {
    long[] best = largest(Arrays.stream(values), k);
    long[] inbox = new long[k];

    // Up a binomial tree: a rank merges its children's lists, and then sends the result to its parent.
    for (int distance = 1; distance < ranks.size(); distance *= 2) {
        if ((ranks.rank() & distance) != 0) {
            ranks.send(Buffer.of(best), ranks.rank() - distance, 0);
            break;
        }
        if (ranks.rank() + distance < ranks.size()) {
            long count = ranks.receive(Buffer.of(inbox), ranks.rank() + distance, 0).count(Datatype.INT64);
            best = largest(LongStream.concat(Arrays.stream(best), Arrays.stream(inbox).limit(count)), k);
        }
    }

    int[] length = {best.length};
    ranks.bcast(length, 0);
    long[] result = Arrays.copyOf(best, length[0]);
    ranks.bcast(result, 0);
    return result;
}

long[] largest(LongStream values, int k) {
    long[] sorted = values.sorted().toArray();
    return Arrays.copyOfRange(sorted, Math.max(0, sorted.length - k), sorted.length);
}
