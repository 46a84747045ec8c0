package dev.gatun.collectives.messaging;

import dev.gatun.transport.Offer;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A message that came before its receive: a copy of its bytes, or the offer of them. Reused once it is received. */
public final class Envelope {
    final MatchTable.Entry<Envelope> exact = new MatchTable.Entry<>(this);
    final MatchTable.Entry<Envelope> anySource = new MatchTable.Entry<>(this);
    final MatchTable.Entry<Envelope> anyTag = new MatchTable.Entry<>(this);
    final MatchTable.Entry<Envelope> anything = new MatchTable.Entry<>(this);

    MemorySegment copy = MemorySegment.NULL;

    @Nullable
    Offer offer;

    /** For a message from this rank itself, which of them it is, from 1. */
    long serial;

    long length;
    long word1;
    long word2;

    Envelope() {}

    long unusedBytes() {
        return copy.byteSize() - (offer == null ? length : 0);
    }

    public int source() {
        return exact.source;
    }

    public long tag() {
        return exact.tag;
    }

    public long length() {
        return length;
    }

    public long word1() {
        return word1;
    }

    public long word2() {
        return word2;
    }
}
