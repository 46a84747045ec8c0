package dev.gatun.transport.tcp;

import dev.gatun.transport.net.Handshake;
import dev.gatun.transport.net.KeepAlive;
import dev.gatun.transport.spi.Member;
import java.time.Duration;

/** Who this rank is to the other end of a new connection, and how long it waits for that end. */
final class Credentials {
    final int rank;
    final Duration linkTimeout;
    final Duration handshakeTimeout;

    private final byte[] secret;

    Credentials(Member member) {
        rank = member.rank();
        secret = member.secret();
        linkTimeout = member.settings().get(KeepAlive.LINK_TIMEOUT);
        handshakeTimeout = member.settings().get(TcpProvider.HANDSHAKE_TIMEOUT);
    }

    Handshake call(int jobRank, long purpose) {
        return Handshake.call(secret, rank, jobRank, purpose);
    }

    Handshake answer() {
        return Handshake.answer(secret, rank);
    }
}
