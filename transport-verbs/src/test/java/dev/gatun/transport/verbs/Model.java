package dev.gatun.transport.verbs;

import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_GID_TYPE_IB;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_GID_TYPE_ROCE_V1;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_GID_TYPE_ROCE_V2;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_PORT_ACTIVE;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** A make of adapter, with one port, for the {@link StrictFabric}. */
final class Model {
    String name = "strict0";
    boolean infiniBand;
    boolean needsGlobalRoute;
    boolean iwarp;
    int state = IBV_PORT_ACTIVE();
    int speed = 32;
    int mtu = 5;
    int maxMessageBytes = Integer.MIN_VALUE;
    int inlineBytes = 256;
    int queueDepth = 16384;

    /** The deepest send queue that it really makes, whatever it claims. */
    int reachableDepth = Integer.MAX_VALUE;

    int sharedQueueDepth = 16384;
    int completions = 1 << 22;
    int readDepth = 16;
    boolean atomics = true;
    long regionBytes = -1;

    /** By index: a type (ib, v1 or v2) and an address, in which # stands for the host's number. */
    Map<Integer, String> gids = Map.of(0, "v1 fe80::#", 1, "v2 fe80::#", 2, "v1 10.0.0.#", 3, "v2 10.0.0.#");

    static Model roce() {
        return new Model();
    }

    static Model infiniBand() {
        return new Model().with(model -> {
            model.infiniBand = true;
            model.gids = Map.of(0, "ib fe80::#");
        });
    }

    /** {@return a RoCE adapter that has as little of everything as can work} */
    static Model meagre() {
        return new Model().with(model -> {
            model.mtu = 1;
            model.maxMessageBytes = 20_000;
            model.inlineBytes = 0;
            model.queueDepth = 8;
            model.reachableDepth = 4;
            model.sharedQueueDepth = 0;
            model.completions = 128;
            model.readDepth = 1;
            model.atomics = false;
            model.gids = Map.of(0, "v1 fe80::#", 200, "v2 fd00::#");
        });
    }

    Model with(Consumer<Model> change) {
        change.accept(this);
        return this;
    }

    /** An entry of the GID table. */
    record Entry(int type, InetAddress address) {
        byte[] bytes() {
            return address instanceof Inet4Address
                    ? ByteBuffer.allocate(Gid.BYTES)
                            .putLong(0)
                            .putInt(0xffff)
                            .put(address.getAddress())
                            .array()
                    : address.getAddress();
        }
    }

    Optional<Entry> gid(int index, int host) {
        return Optional.ofNullable(gids.get(index))
                .map(text -> new Entry(
                        switch (text.substring(0, 2)) {
                            case "ib" -> IBV_GID_TYPE_IB();
                            case "v1" -> IBV_GID_TYPE_ROCE_V1();
                            default -> IBV_GID_TYPE_ROCE_V2();
                        },
                        InetAddress.ofLiteral(text.substring(3).replace("#", String.valueOf(host)))));
    }
}
