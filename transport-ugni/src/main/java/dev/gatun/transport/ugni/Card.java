package dev.gatun.transport.ugni;

import dev.gatun.transport.PeerFailedException;
import java.nio.ByteBuffer;

/** What a peer needs to reach a transport: its domain, and the table in which to leave a greeting. */
record Card(int nic, int instance, long table, long key0, long key1) {
    private static final int BYTES = 2 * Integer.BYTES + 3 * Long.BYTES;

    static Card fromBytes(byte[] bytes, int jobRank) {
        if (bytes.length != BYTES) {
            throw new PeerFailedException(jobRank, "gave a ugni address of " + bytes.length + " bytes, not " + BYTES);
        }
        ByteBuffer in = ByteBuffer.wrap(bytes);
        return new Card(in.getInt(), in.getInt(), in.getLong(), in.getLong(), in.getLong());
    }

    byte[] toBytes() {
        return ByteBuffer.allocate(BYTES)
                .putInt(nic)
                .putInt(instance)
                .putLong(table)
                .putLong(key0)
                .putLong(key1)
                .array();
    }
}
