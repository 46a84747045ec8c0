package dev.gatun.transport.ugni;

import dev.gatun.transport.Channel;
import dev.gatun.transport.Completion;
import dev.gatun.transport.GatunException;
import dev.gatun.transport.Job;
import dev.gatun.transport.MessageHandler;
import dev.gatun.transport.Offer;
import dev.gatun.transport.RemoteKey;
import dev.gatun.transport.Settings;
import dev.gatun.transport.Span;
import dev.gatun.transport.spi.TransportProvider;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Consumer;

/** One rank of a job of threads on the stand-in. */
final class TestRank implements MessageHandler {
    private static final int KIND = 0;

    final Job job;
    final Channel channel;
    final int id;

    /** The first word of each message that has come. */
    final List<Long> received = new ArrayList<>();

    private final ArrayDeque<Offer> offers = new ArrayDeque<>();

    private TestRank(Job job) {
        this.job = job;
        channel = job.openChannel();
        id = job.rank();
        channel.setHandler(KIND, this);
    }

    static void run(int ranks, Job.Body<TestRank> body) {
        run(ranks, Settings.defaults(), StandIn.provider(), body);
    }

    static void run(int ranks, Settings settings, TransportProvider provider, Job.Body<TestRank> body) {
        Job.runThreads(ranks, settings, List.of(provider), job -> {
            body.run(new TestRank(job));
            job.barrier();
        });
    }

    @Override
    public void onMessage(int source, long word0, long word1, long word2, MemorySegment payload, long at, int length) {
        received.add(word0);
    }

    @Override
    public void onOffer(int source, long word0, long word1, long word2, Offer offer) {
        offers.add(offer);
    }

    void send(int peer, long word) {
        channel.send(peer, KIND, word, 0, 0, new Span());
    }

    void awaitMessages(int count) {
        channel.await(() -> received.size() >= count);
    }

    void offer(int peer, MemorySegment bytes) {
        finish(done -> {
            while (!channel.tryOffer(peer, KIND, 0, 0, 0, Span.of(bytes), done)) {
                channel.poll();
            }
        });
    }

    void accept(MemorySegment into) {
        channel.await(() -> !offers.isEmpty());
        finish(done -> offers.remove().accept(Span.of(into), done));
    }

    private void finish(Consumer<Completion> operation) {
        List<Optional<GatunException>> ends = new ArrayList<>();
        operation.accept((_, failure) -> ends.add(Optional.ofNullable(failure)));
        channel.await(() -> !ends.isEmpty());
        if (ends.getFirst().isPresent()) {
            throw ends.getFirst().get();
        }
    }

    /** Opens {@code memory} to the others. {@return the key to what rank 0 has opened} */
    RemoteKey exposeAndGetFirstKey(MemorySegment memory) {
        return RemoteKey.fromBytes(
                job.allgather(channel.register(memory).key().toBytes()).getFirst());
    }

    /** {@return library memory that holds the same random bytes on every rank} */
    MemorySegment pattern(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return job.allocate(length).copyFrom(MemorySegment.ofArray(bytes));
    }
}
