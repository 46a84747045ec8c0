package dev.gatun.transport.verbs;

import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_GID_TYPE_IB;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_GID_TYPE_ROCE_V1;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.gatun.transport.verbs.bindings.ibv_gid_entry;
import java.lang.foreign.MemorySegment;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/**
 * One entry of a port's table of addresses.
 *
 * @param index where it is in its own port's table, which means nothing to a peer
 * @param prefix the first eight bytes, read as a big-endian number
 * @param suffix the last eight
 */
record Gid(int index, Kind kind, long prefix, long suffix) {
    /** An address handle has eight bits for the index. */
    static final int MAX_INDEX = 255;

    static final int BYTES = 16;

    /** Best first. Only GIDs of one kind reach each other. */
    enum Kind {
        INFINIBAND("InfiniBand"),
        IPV4("RoCE v2"),
        IPV6("RoCE v2"),
        LINK_LOCAL_IPV4("RoCE v2, link-local"),
        LINK_LOCAL_IPV6("RoCE v2, link-local"),
        V1_IPV4("RoCE v1"),
        V1_IPV6("RoCE v1");

        private final String words;

        Kind(String words) {
            this.words = words;
        }
    }

    /** {@return the GID in an {@code ibv_gid_entry}} */
    static Gid of(int index, MemorySegment entry) {
        ByteBuffer bytes = ByteBuffer.wrap(ibv_gid_entry.gid(entry).toArray(JAVA_BYTE));
        long prefix = bytes.getLong();
        long suffix = bytes.getLong();
        InetAddress address = addressOf(prefix, suffix);
        boolean four = address instanceof Inet4Address;
        int type = ibv_gid_entry.gid_type(entry);
        Kind kind;
        if (type == IBV_GID_TYPE_IB()) {
            kind = Kind.INFINIBAND;
        } else if (type == IBV_GID_TYPE_ROCE_V1()) {
            kind = four ? Kind.V1_IPV4 : Kind.V1_IPV6;
        } else if (address.isLinkLocalAddress()) {
            kind = four ? Kind.LINK_LOCAL_IPV4 : Kind.LINK_LOCAL_IPV6;
        } else {
            kind = four ? Kind.IPV4 : Kind.IPV6;
        }
        return new Gid(index, kind, prefix, suffix);
    }

    byte[] toBytes() {
        return bytesOf(prefix, suffix);
    }

    private static byte[] bytesOf(long prefix, long suffix) {
        return ByteBuffer.allocate(BYTES).putLong(prefix).putLong(suffix).array();
    }

    private static InetAddress addressOf(long prefix, long suffix) {
        try {
            return InetAddress.getByAddress(bytesOf(prefix, suffix));
        } catch (UnknownHostException e) {
            throw new IllegalStateException("sixteen bytes are always an address", e);
        }
    }

    @Override
    public String toString() {
        return addressOf(prefix, suffix).getHostAddress() + " (" + kind.words + ", index " + index + ")";
    }
}
