package dev.gatun.launch.control;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;

/**
 * Spreads news of a death or an abort while the hub is paused with rank 0. Each later rank keeps an idle connection to
 * {@link Tree#WITNESS}, and both ends watch it. Cut links are left to the hub. Thread-safe.
 */
final class Witness {
    /** A hub that is running speaks first, so that all ranks name the same culprit, after any finished exchange. */
    private static final long HUB_HEAD_START_MILLIS = 1000;

    private final int rank;
    private final BiConsumer<Integer, String> onFailure;

    /** The wires on which we have said hello, and so owe a goodbye. */
    private final Set<Wire> greeted = new HashSet<>();
    /** The wires whose other end owes one. A call that was given up half way is no death. */
    private final Set<Wire> watched = new HashSet<>();

    private boolean reported;
    private boolean left;

    /** Gives {@code onFailure} the culprit and the reason, on any thread. */
    Witness(int rank, BiConsumer<Integer, String> onFailure) {
        this.rank = rank;
        this.onFailure = onFailure;
    }

    /** The caller speaks first, so that no byte is unread when either end closes, which would draw a reset. */
    synchronized void greet(Wire wire) {
        if (!left && greeted.add(wire)) {
            wire.send(encode(Frame.of(Frame.Type.HELLO, rank)));
        }
    }

    synchronized void serve(Wire wire, int peer) {
        try {
            wire.flush();
            for (Frame frame; (frame = wire.receive()) != null; ) {
                switch (frame.type) {
                    case HELLO -> {
                        watched.add(wire);
                        greet(wire);
                    }
                    case LEAVE -> watched.remove(wire);
                    case FAILED -> report(frame.number, frame.text());
                    default -> throw frame.unexpected();
                }
            }
        } catch (IOException e) {
            wire.close();
            greeted.remove(wire);
            if (watched.remove(wire) && !Wire.isCut(e)) {
                report(peer, Wire.describeLoss(e));
            }
        }
    }

    synchronized void report(int culprit, String reason) {
        if (!reported && !left) {
            reported = true;
            sendAll(Frame.of(Frame.Type.FAILED, culprit, reason));
            if (culprit != rank) {
                CompletableFuture.delayedExecutor(HUB_HEAD_START_MILLIS, MILLISECONDS, Runnable::run)
                        .execute(() -> onFailure.accept(culprit, reason));
            }
        }
    }

    synchronized void leave() {
        left = true;
        sendAll(Frame.of(Frame.Type.LEAVE, rank));
        greeted.clear();
    }

    private void sendAll(Frame frame) {
        ByteBuffer bytes = encode(frame);
        for (Wire wire : greeted) {
            wire.send(bytes);
        }
    }

    private static ByteBuffer encode(Frame frame) {
        return frame.encode(Frame.MAX_BYTES_TO_HUB);
    }
}
