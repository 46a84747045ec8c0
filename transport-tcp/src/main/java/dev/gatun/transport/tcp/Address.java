package dev.gatun.transport.tcp;

import dev.gatun.transport.GatunException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Where one channel of one rank can be reached.
 *
 * @param transportId which of the rank's channels it is
 * @param endpoints the rank's listening sockets, best first
 */
record Address(int transportId, List<InetSocketAddress> endpoints) {
    private static final int MAX_ENDPOINT_BYTES = 1 + 16 + Short.BYTES;

    byte[] toBytes() {
        ByteBuffer out = ByteBuffer.allocate(Integer.BYTES + endpoints.size() * MAX_ENDPOINT_BYTES);
        out.putInt(transportId);
        for (InetSocketAddress endpoint : endpoints) {
            byte[] host = endpoint.getAddress().getAddress();
            out.put((byte) host.length).put(host).putShort((short) endpoint.getPort());
        }
        return Arrays.copyOf(out.array(), out.position());
    }

    static Address fromBytes(byte[] bytes) {
        try {
            ByteBuffer in = ByteBuffer.wrap(bytes);
            int transportId = in.getInt();
            List<InetSocketAddress> endpoints = new ArrayList<>();
            do {
                byte[] host = new byte[Byte.toUnsignedInt(in.get())];
                in.get(host);
                endpoints.add(new InetSocketAddress(InetAddress.getByAddress(host), in.getChar()));
            } while (in.hasRemaining());
            return new Address(transportId, List.copyOf(endpoints));
        } catch (BufferUnderflowException | UnknownHostException e) {
            throw new GatunException("a peer published a malformed TCP address", e);
        }
    }
}
