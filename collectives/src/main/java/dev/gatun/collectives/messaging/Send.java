package dev.gatun.collectives.messaging;

import dev.gatun.transport.Completion;
import dev.gatun.transport.GatunException;
import dev.gatun.transport.Span;
import org.jspecify.annotations.Nullable;

/** A message that could not simply be sent: it waits for room, for credit or for its receiver. */
final class Send extends Pending implements Completion {
    final Span bytes = new Span();
    final MatchTable.Entry<Send> entry = new MatchTable.Entry<>(this);
    private final Outgoing outgoing;

    int destination;
    long tag;
    long word1;
    long word2;

    /** Which of our messages to that peer this is, from 1; the largest value until it has been offered. */
    long serial;

    /** Whether a posted receive waits for this message, so that it and all before it go out without credit. */
    boolean wanted;

    Send(Outgoing outgoing) {
        this.outgoing = outgoing;
    }

    void start(Span message, int destination, long tag, long word1, long word2) {
        restart();
        bytes.set(message);
        this.destination = destination;
        this.tag = tag;
        this.word1 = word1;
        this.word2 = word2;
        serial = Long.MAX_VALUE;
        wanted = false;
    }

    @Override
    public void onComplete(long previous, @Nullable GatunException failure) {
        bytes.clear();
        finish(failure);
    }

    @Override
    public void recycle() {
        outgoing.recycle(this);
    }
}
