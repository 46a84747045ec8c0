package dev.gatun.transport.net;

import dev.gatun.transport.spi.Bootstrap;

/** A rank from a later release. It is in this package because nothing else may choose a handshake's version. */
public final class OtherVersion {
    private OtherVersion() {}

    /** {@return the handshake of a rank that calls a rendezvous} */
    public static Handshake call(byte[] secret, int rank) {
        byte[] key = Secrets.keyedHash(secret);
        return new Handshake(key, true, Bootstrap.PROTOCOL_VERSION + 1, rank, Handshake.ANY_RANK, 0);
    }
}
