package dev.gatun.bench.validate;

import static dev.gatun.bench.validate.Cases.GUARD;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.gatun.bench.data.Pattern;
import dev.gatun.bench.validate.Cases.Case;
import dev.gatun.collectives.Request;
import dev.gatun.transport.Channel;
import dev.gatun.transport.RemoteKey;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Checks every byte that two ranks send, put and get, in both directions at once, and then their atomics. */
final class Integrity {
    static final String REMEDY = "take these hosts out of service; check their memory (edac-util), adapters, cables and"
            + " dmesg, and run again with other partners to see which one is at fault";

    private enum Operation {
        SEND,
        PUT,
        GET
    }

    private final Rig rig;
    private final Windows windows;
    private final Channel channel;
    private final int pass;
    private final MemorySegment heapSource;
    private final MemorySegment heapDestination;

    /** What the peer's source holds. */
    private final MemorySegment expected;

    /** Its complement, which fills a destination beforehand, so that a byte too few or too many shows. */
    private final MemorySegment opposite;

    private final Set<String> failed = new HashSet<>();

    Integrity(Rig rig, Windows windows, int pass) {
        this.rig = rig;
        this.windows = windows;
        this.pass = pass;
        channel = windows.channel();
        heapSource = heap(rig.source);
        heapDestination = heap(rig.destination);
        expected = heap(rig.source);
        opposite = heap(rig.source);
    }

    private static MemorySegment heap(MemorySegment like) {
        return MemorySegment.ofArray(new byte[(int) like.byteSize()]);
    }

    /** Runs the check; {@code peer} must do the same. */
    void check(int peer) {
        failed.clear();
        Pattern.of(pass, rig.rank(), peer).fill(rig.source);
        heapSource.copyFrom(rig.source);
        Pattern theirs = Pattern.of(pass, peer, rig.rank());
        theirs.fill(expected);
        theirs.fillOpposite(opposite);
        // Heap memory takes the staged paths, where offsets no longer reach the device.
        for (boolean library : new boolean[] {true, false}) {
            for (List<Case> batch : Cases.batches(channel.limits(peer), rig.effort, library, pass)) {
                for (Operation operation : Operation.values()) {
                    move(operation, batch, library, peer);
                }
            }
        }
        atomics(peer);
    }

    private void move(Operation operation, List<Case> batch, boolean library, int peer) {
        MemorySegment from = library ? rig.source : heapSource;
        MemorySegment to = library || operation == Operation.PUT ? rig.destination : heapDestination;
        for (Case one : batch) {
            MemorySegment.copy(opposite, one.from() - GUARD, to, one.to() - GUARD, one.length() + 2 * GUARD);
        }
        rig.meet(peer);
        // Not a Batch, which would bundle the short messages and so leave their own paths untested.
        List<Request> messages = new ArrayList<>();
        for (Case one : batch) {
            MemorySegment out = from.asSlice(one.from(), one.length());
            MemorySegment in = to.asSlice(one.to(), one.length());
            switch (operation) {
                case SEND -> {
                    messages.add(rig.world.ireceive(in, peer, Rig.DATA_TAG));
                    messages.add(rig.world.isend(out, peer, Rig.DATA_TAG));
                }
                case PUT -> channel.put(out, windows.destinations().get(peer), one.to());
                case GET -> channel.get(in, windows.sources().get(peer), one.from());
            }
        }
        Request.awaitAll(messages);
        channel.flush();
        rig.meet(peer);
        String name = operation.name().toLowerCase(Locale.ROOT);
        for (Case one : batch) {
            verify(name, one, to, library ? "library" : "heap", peer);
        }
    }

    private void verify(String operation, Case one, MemorySegment to, String memory, int peer) {
        for (long[] part : new long[][] {{0, one.length()}, {-GUARD, 0}, {one.length(), one.length() + GUARD}}) {
            boolean guard = part[0] < 0 || part[1] > one.length();
            MemorySegment wanted = (guard ? opposite : expected).asSlice(one.from() + part[0], part[1] - part[0]);
            MemorySegment found = to.asSlice(one.to() + part[0], part[1] - part[0]);
            long at = found.mismatch(wanted);
            if (at >= 0 && failed.add(operation)) {
                rig.fail(
                        operation,
                        "%s: %s of %s bytes, %s memory, offsets %s and %s: first bad byte at %s%s is 0x%02x, not 0x%02x"
                                .formatted(
                                        rig.direction(peer, rig.rank()),
                                        operation,
                                        one.length(),
                                        memory,
                                        one.from() % Cases.OFFSETS,
                                        one.to() % Cases.OFFSETS,
                                        part[0] + at,
                                        guard ? ", outside the destination," : "",
                                        found.get(JAVA_BYTE, at),
                                        wanted.get(JAVA_BYTE, at)),
                        REMEDY);
            }
        }
    }

    /** Takes each word of a cache line through every atomic; the lines on either side are guards. */
    private void atomics(int peer) {
        MemorySegment lines = rig.destination.asSlice(0, 3 * GUARD);
        lines.copyFrom(opposite.asSlice(0, lines.byteSize()));
        MemorySegment wanted = MemorySegment.ofArray(lines.toArray(JAVA_LONG));
        MemorySegment theirs = MemorySegment.ofArray(new long[3 * GUARD / Long.BYTES]);
        Pattern.of(pass, rig.rank(), peer).fillOpposite(theirs);
        RemoteKey key = windows.destinations().get(peer);
        rig.meet(peer);
        for (long at = GUARD; at < 2 * GUARD; at += Long.BYTES) {
            Pattern values = Pattern.of(pass, at);
            long first = theirs.get(JAVA_LONG, at);
            returned("fetch-add", channel.fetchAdd(key, at, values.word(0)), first, peer);
            returned("swap", channel.swap(key, at, values.word(1)), first + values.word(0), peer);
            returned("compare-swap", channel.compareSwap(key, at, ~values.word(1), 0), values.word(1), peer);
            returned(
                    "compare-swap", channel.compareSwap(key, at, values.word(1), values.word(2)), values.word(1), peer);
            wanted.set(JAVA_LONG, at, values.word(2));
        }
        rig.meet(peer);
        long bad = lines.mismatch(wanted);
        if (bad >= 0) {
            rig.fail(
                    "atomics",
                    rig.direction(peer, rig.rank()) + ": atomics of 8 bytes on a line of " + GUARD
                            + " left a first bad byte at " + (bad - GUARD),
                    REMEDY);
        }
    }

    private void returned(String operation, long found, long wanted, int peer) {
        if (found != wanted && failed.add("atomics")) {
            rig.fail(
                    "atomics",
                    "%s: %s of 8 bytes returned 0x%016x, not 0x%016x: first bad byte at %s"
                            .formatted(
                                    rig.direction(rig.rank(), peer),
                                    operation,
                                    found,
                                    wanted,
                                    Long.numberOfTrailingZeros(found ^ wanted) / Byte.SIZE),
                    REMEDY);
        }
    }
}
