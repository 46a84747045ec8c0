package dev.gatun.transport.verbs;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * What a peer needs to reach a rank's device.
 *
 * @param token must be in every datagram to it, which keeps other jobs out
 * @param switchboard the number of the queue pair that takes connection requests
 * @param maxTransferBytes the largest put or get
 */
@SuppressWarnings("EnumOrdinal") // every rank runs the same protocol version
record Address(
        long token,
        int switchboard,
        int lid,
        boolean needsGlobalRoute,
        int mtu,
        int readsServed,
        long maxTransferBytes,
        boolean atomics,
        List<Gid> gids) {

    private static final int MAX_BYTES = 256;

    /** Scatter entries have 32 bits for a length, and some devices use the top one. */
    private static final long MAX_TRANSFER_BYTES = 1 << 30;

    static Address of(Port port, long token, int switchboard) {
        return new Address(
                token,
                switchboard,
                port.lid(),
                port.needsGlobalRoute(),
                port.mtu(),
                port.capabilities().readsServed(),
                Math.min(port.maxMessageBytes(), MAX_TRANSFER_BYTES),
                port.capabilities().atomics(),
                port.gids());
    }

    /** {@return the address of one transport: its number on the device, then this} */
    byte[] toBytes(int transport) {
        ByteBuffer out = ByteBuffer.allocate(MAX_BYTES).putInt(transport);
        out.putLong(token).putInt(switchboard).putInt(lid).put((byte) (needsGlobalRoute ? 1 : 0));
        out.putInt(mtu).putInt(readsServed).putLong(maxTransferBytes).put((byte) (atomics ? 1 : 0));
        for (Gid gid : gids) {
            out.put((byte) gid.index()).put((byte) gid.kind().ordinal()).put(gid.toBytes());
        }
        return Arrays.copyOf(out.array(), out.position());
    }

    static int transportIn(byte[] bytes) {
        return ByteBuffer.wrap(bytes).getInt();
    }

    static Address fromBytes(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes).position(Integer.BYTES);
        List<Gid> gids = new ArrayList<>();
        Address address = new Address(
                in.getLong(),
                in.getInt(),
                in.getInt(),
                in.get() != 0,
                in.getInt(),
                in.getInt(),
                in.getLong(),
                in.get() != 0,
                gids);
        while (in.hasRemaining()) {
            gids.add(new Gid(Byte.toUnsignedInt(in.get()), Gid.Kind.values()[in.get()], in.getLong(), in.getLong()));
        }
        return address;
    }
}
