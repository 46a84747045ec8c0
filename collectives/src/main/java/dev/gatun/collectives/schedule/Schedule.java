package dev.gatun.collectives.schedule;

import java.util.Arrays;

/**
 * The steps that one rank takes in one pass of a collective. They are numbers only, so a simulation can run them too.
 *
 * <p>Steps run in order. A send or receive only starts, and its bytes must be left alone until the next await; a pass
 * ends with one. Messages between two ranks match in order. An address is an area plus an offset in its packed form.
 */
@SuppressWarnings("EnumOrdinal") // Ordinals index arrays, and never outlive a job.
final class Schedule {
    private static final int AREA_SHIFT = 60;

    static final long SCRATCH = 0;
    static final long IN = 1L << AREA_SHIFT;
    static final long OUT = 2L << AREA_SHIFT;
    static final long REQUEST = 3L << AREA_SHIFT;

    /** How many messages a rank that talks to many peers keeps in flight. */
    static final int WINDOW = 32;

    enum Kind {
        SEND,
        RECEIVE,
        AWAIT,

        /** A reduction's elements become accumulators as they enter scratch, and are rounded as they leave it. */
        COPY,

        /** {@code target = source op target}, in scratch. */
        COMBINE_BEFORE,

        /** {@code target = target op source}, in scratch. */
        COMBINE_AFTER,

        ANSWER_REQUEST
    }

    private static final Kind[] KINDS = Kind.values();
    private static final int STEP_LONGS = 4;

    private long[] steps = new long[32 * STEP_LONGS];
    private int size;

    static long area(long address) {
        return address >>> AREA_SHIFT << AREA_SHIFT;
    }

    static long offset(long address) {
        return address - area(address);
    }

    void clear() {
        size = 0;
    }

    void send(int peer, long from, long bytes) {
        add(Kind.SEND, peer, from, bytes);
    }

    void receive(int peer, long into, long bytes) {
        add(Kind.RECEIVE, peer, into, bytes);
    }

    void await() {
        add(Kind.AWAIT, 0, 0, 0);
    }

    /** Awaits after every {@link #WINDOW} messages; {@code started} counts them from 1. */
    void throttle(long started) {
        if (started % WINDOW == 0) {
            await();
        }
    }

    /** Where only one end is scratch, {@code bytes} is the length at the other. */
    void copy(long from, long to, long bytes) {
        if (bytes > 0) {
            add(Kind.COPY, from, to, bytes);
        }
    }

    void combine(long source, long target, long bytes, boolean sourceFirst) {
        if (bytes > 0) {
            add(sourceFirst ? Kind.COMBINE_BEFORE : Kind.COMBINE_AFTER, source, target, bytes);
        }
    }

    void answerRequest() {
        add(Kind.ANSWER_REQUEST, 0, 0, 0);
    }

    private void add(Kind kind, long peerOrSource, long address, long bytes) {
        int at = size++ * STEP_LONGS;
        if (at == steps.length) {
            steps = Arrays.copyOf(steps, 2 * at);
        }
        steps[at] = kind.ordinal();
        steps[at + 1] = peerOrSource;
        steps[at + 2] = address;
        steps[at + 3] = bytes;
    }

    int size() {
        return size;
    }

    Kind kind(int step) {
        return KINDS[(int) steps[step * STEP_LONGS]];
    }

    int peer(int step) {
        return (int) source(step);
    }

    long source(int step) {
        return steps[step * STEP_LONGS + 1];
    }

    /** {@return where a message lies, or the target of a local step} */
    long address(int step) {
        return steps[step * STEP_LONGS + 2];
    }

    long bytes(int step) {
        return steps[step * STEP_LONGS + 3];
    }
}
