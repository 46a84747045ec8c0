package dev.gatun.launch.control;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One rank's place in the {@link Tree}: passes the hub's {@link Feed} on to its children. For the link's thread. */
final class Relay {
    private final int size;
    private final Wire hub;
    private final Frame.Handler rank;
    private final List<Wire> children = new ArrayList<>();

    /** The feed so far, while children may still call. */
    private @Nullable List<ByteBuffer> backlog = new ArrayList<>();

    private int heard;
    private int acknowledged;

    /** Gives the feed to {@code rank}, which calls {@link #pass} for each frame, whether from the hub or a parent. */
    Relay(int size, Wire hub, Frame.Handler rank) {
        this.size = size;
        this.hub = hub;
        this.rank = rank;
    }

    void addChild(Wire child) {
        children.add(child);
        if (backlog != null) {
            backlog.forEach(child::send);
        }
    }

    void expectNoMoreChildren() {
        backlog = null;
    }

    void serveChild(Wire child) {
        try {
            child.flush();
            Frame _ = child.receive();
        } catch (IOException _) {
            children.remove(child);
            child.close();
        }
    }

    void serveParent(Wire parent) {
        try {
            for (Frame frame; (frame = parent.receive()) != null; ) {
                rank.receive(frame);
                if (frame.type == Frame.Type.GATHERED || heard - acknowledged >= size) {
                    acknowledged = heard;
                    tellHub(Frame.Type.HEARD);
                }
            }
        } catch (IOException _) {
            // Whether the parent has left, died or been cut off is for the hub to say.
            parent.close();
            followHub();
        }
    }

    /** For a rank that has no parent to follow. */
    void followHub() {
        tellHub(Frame.Type.ORPHANED);
    }

    void pass(Frame frame) {
        heard++;
        if (backlog != null || !children.isEmpty()) {
            ByteBuffer bytes = frame.encode(Frame.MAX_BYTES_TO_RANK);
            children.forEach(child -> child.send(bytes));
            if (backlog != null) {
                backlog.add(bytes);
            }
        }
    }

    private void tellHub(Frame.Type type) {
        hub.send(Frame.of(type, heard).encode(Frame.MAX_BYTES_TO_HUB));
    }
}
