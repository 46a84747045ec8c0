package dev.gatun.transport.net;

import static jdk.net.ExtendedSocketOptions.TCP_QUICKACK;

import dev.gatun.transport.net.HandshakeException.Reason;
import dev.gatun.transport.spi.Bootstrap;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.security.MessageDigest;

/**
 * Proves to each end of a connection that the other knows the job's secret, without sending it.
 *
 * <pre>
 * caller                                   answerer
 *   greeting  ------------------------------&gt;        magic:8 version:4 rank:4 purpose:8 nonce:16
 *             &lt;------------------------------  greeting
 *   hash(secret, 'C', both greetings)  -----&gt;
 *             &lt;-----  hash(secret, 'A', both greetings), or zeros
 * </pre>
 *
 * The caller proves itself first, so a stranger who connects gets nothing to guess the secret against. This layout is
 * the same in every protocol version, and versions are compared last, so that a stranger cannot fake a mismatch. It
 * reads no byte beyond its own, and keeps no clock: the owner closes a connection that takes too long.
 */
public final class Handshake {
    /** For a caller that accepts whichever rank answers, and for an end that is not a rank. */
    public static final int ANY_RANK = -1;

    private static final long MAGIC = 0x8947_6174_756e_0d0aL;
    private static final int VERSION_AT = 8;
    private static final int RANK_AT = 12;
    private static final int PURPOSE_AT = 16;
    private static final int NONCE_BYTES = 16;
    private static final int GREETING_BYTES = 24 + NONCE_BYTES;

    private final byte[] secret;
    private final boolean calling;
    private final int wantedRank;
    private final ByteBuffer ownGreeting = ByteBuffer.allocate(GREETING_BYTES);
    private final ByteBuffer peerGreeting = ByteBuffer.allocate(GREETING_BYTES);
    private final ByteBuffer peerProof = ByteBuffer.allocate(Secrets.HASH_BYTES);
    private ByteBuffer unsent;

    Handshake(byte[] secret, boolean calling, int version, int rank, int wantedRank, long purpose) {
        this.secret = secret.clone();
        this.calling = calling;
        this.wantedRank = wantedRank;
        ownGreeting.putLong(MAGIC).putInt(version).putInt(rank).putLong(purpose);
        ownGreeting.put(Secrets.random(NONCE_BYTES)).flip();
        this.unsent = calling ? ownGreeting : ByteBuffer.allocate(0);
    }

    /**
     * {@return the side that has connected}
     *
     * @param wantedRank the rank that must answer, or {@link #ANY_RANK}
     * @param purpose any word for the answerer, authenticated with the rest
     */
    public static Handshake call(byte[] secret, int rank, int wantedRank, long purpose) {
        return new Handshake(secret, true, Bootstrap.PROTOCOL_VERSION, rank, wantedRank, purpose);
    }

    /** {@return the side that has accepted} */
    public static Handshake answer(byte[] secret, int rank) {
        return new Handshake(secret, false, Bootstrap.PROTOCOL_VERSION, rank, ANY_RANK, 0);
    }

    /**
     * Goes as far as the channel allows; on a blocking one, to the end. After {@code false}, wait for {@link
     * #interestOps} and call again. After an exception, close the channel.
     *
     * @return whether both ends are proven
     * @throws HandshakeException if the other end is refused
     */
    public boolean advance(ByteChannel channel) throws IOException {
        if (!write(channel)) {
            return false;
        }
        if (peerGreeting.hasRemaining()) {
            if (!read(channel, peerGreeting)) {
                return false;
            }
            unsent = replyToGreeting();
            return advance(channel);
        }
        if (peerProof.hasRemaining()) {
            if (!read(channel, peerProof)) {
                return false;
            }
            if (!calling) {
                unsent = ByteBuffer.wrap(isPeerProven() ? proof(false) : new byte[Secrets.HASH_BYTES]);
            }
            return advance(channel);
        }
        conclude();
        acknowledgeNow(channel);
        return true;
    }

    /** Until its last bytes are acknowledged the other end sends no keep-alive probes, and would miss a cut link. */
    private static void acknowledgeNow(ByteChannel channel) throws IOException {
        if (channel instanceof SocketChannel socket && socket.supportedOptions().contains(TCP_QUICKACK)) {
            socket.setOption(TCP_QUICKACK, true);
        }
    }

    /** {@return the {@link SelectionKey} operation that {@link #advance} waits for} */
    public int interestOps() {
        return unsent.hasRemaining() ? SelectionKey.OP_WRITE : SelectionKey.OP_READ;
    }

    /** {@return the rank that the other end gave} Trust it once proven, and check its range. */
    public int peerRank() {
        return peerGreeting.getInt(RANK_AT);
    }

    /** {@return the caller's purpose} Trust it once proven. */
    public long purpose() {
        return (calling ? ownGreeting : peerGreeting).getLong(PURPOSE_AT);
    }

    private ByteBuffer replyToGreeting() throws HandshakeException {
        if (peerGreeting.getLong(0) != MAGIC) {
            throw new HandshakeException(Reason.NOT_GATUN, "the other end is not Gatun");
        }
        if (wantedRank != ANY_RANK && peerRank() != wantedRank) {
            throw new HandshakeException(Reason.OTHER_RANK, "the other end says it is rank " + peerRank());
        }
        return calling ? ByteBuffer.wrap(proof(true)) : ownGreeting;
    }

    private void conclude() throws HandshakeException {
        if (!isPeerProven()) {
            throw new HandshakeException(
                    Reason.WRONG_SECRET, "the other end has a different secret, so it belongs to another job");
        }
        int theirs = peerGreeting.getInt(VERSION_AT);
        int ours = ownGreeting.getInt(VERSION_AT);
        if (theirs != ours) {
            throw new HandshakeException(
                    Reason.OTHER_VERSION,
                    (peerRank() < 0 ? "the launcher" : "rank " + peerRank()) + " speaks Gatun protocol version "
                            + theirs + " and this process version " + ours + "; run the same release everywhere");
        }
    }

    private boolean isPeerProven() {
        return MessageDigest.isEqual(peerProof.array(), proof(!calling));
    }

    private byte[] proof(boolean ofCaller) {
        byte[] role = {(byte) (ofCaller ? 'C' : 'A')};
        return calling
                ? Secrets.keyedHash(secret, role, ownGreeting.array(), peerGreeting.array())
                : Secrets.keyedHash(secret, role, peerGreeting.array(), ownGreeting.array());
    }

    private boolean write(ByteChannel channel) throws IOException {
        while (unsent.hasRemaining()) {
            if (channel.write(unsent) == 0) {
                return false;
            }
        }
        return true;
    }

    private static boolean read(ByteChannel channel, ByteBuffer into) throws IOException {
        while (into.hasRemaining()) {
            int bytes = channel.read(into);
            if (bytes < 0) {
                throw new EOFException("the other end hung up during the handshake");
            }
            if (bytes == 0) {
                return false;
            }
        }
        return true;
    }
}
