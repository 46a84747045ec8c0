package dev.gatun.transport.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.transport.net.HandshakeException.Reason;
import dev.gatun.transport.spi.Bootstrap;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.Random;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HandshakeTest {
    private static final String SECRET_TEXT = "known only to the ranks of one job";
    private static final byte[] SECRET = SECRET_TEXT.getBytes(ISO_8859_1);
    private static final int BYTES_EACH_WAY = 72;

    /** One end of a connection that moves a few bytes at a time, or none. */
    private static final class End implements ByteChannel {
        final Handshake handshake;
        final ByteArrayOutputStream sent = new ByteArrayOutputStream();
        final Random random = new Random(1);
        End other;
        int taken;
        int corruptAt = -1;
        boolean proven;
        HandshakeException refusal;

        End(Handshake handshake) {
            this.handshake = handshake;
        }

        void meet(End peer) throws IOException {
            other = peer;
            peer.other = this;
            for (int turn = 0; turn < 500; turn++) {
                step();
                peer.step();
            }
        }

        void step() throws IOException {
            try {
                proven = proven || (refusal == null && handshake != null && handshake.advance(this));
            } catch (HandshakeException e) {
                refusal = e;
            }
        }

        @Override
        public int read(ByteBuffer into) {
            int bytes = Math.min(random.nextInt(4), Math.min(into.remaining(), other.sent.size() - taken));
            into.put(other.sent.toByteArray(), taken, bytes);
            taken += bytes;
            return bytes;
        }

        @Override
        public int write(ByteBuffer from) {
            int bytes = Math.min(random.nextInt(4), from.remaining());
            for (int i = 0; i < bytes; i++) {
                sent.write(from.get() ^ (sent.size() == corruptAt ? 1 : 0));
            }
            return bytes;
        }

        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public void close() {}
    }

    private static End caller() {
        return new End(Handshake.call(SECRET, 3, 5, 42));
    }

    private static End answerer() {
        return new End(Handshake.answer(SECRET, 5));
    }

    @Test
    void provesBothEndsWithoutSendingTheSecret() throws IOException {
        End caller = caller();
        End answerer = answerer();
        caller.meet(answerer);

        assertThat(caller.proven && answerer.proven).isTrue();
        assertThat(caller.handshake.peerRank()).isEqualTo(5);
        assertThat(answerer.handshake.peerRank()).isEqualTo(3);
        assertThat(answerer.handshake.purpose()).isEqualTo(42);
        assertThat(caller.sent.toString(ISO_8859_1) + answerer.sent.toString(ISO_8859_1))
                .hasSize(2 * BYTES_EACH_WAY)
                .doesNotContain(SECRET_TEXT.substring(0, 6));
    }

    @Test
    void anotherJobIsRefusedAndLearnsNothingOfTheSecret() throws IOException {
        End caller = new End(Handshake.call(new byte[] {1}, 3, 5, 42));
        End answerer = answerer();
        caller.meet(answerer);

        assertThat(caller.refusal.reason()).isEqualTo(Reason.WRONG_SECRET);
        assertThat(answerer.refusal.reason()).isEqualTo(Reason.WRONG_SECRET);
        assertThat(answerer.sent.toByteArray()).endsWith(new byte[Secrets.HASH_BYTES]);
    }

    @Test
    void anotherRankIsRefused() throws IOException {
        End caller = caller();
        End answerer = new End(Handshake.answer(SECRET, 6));
        caller.meet(answerer);

        assertThat(caller.refusal.reason()).isEqualTo(Reason.OTHER_RANK);
        assertThat(answerer.proven).isFalse();
    }

    @Test
    void bothEndsNameBothVersions() throws IOException {
        End caller = new End(new Handshake(SECRET, true, 99, 3, 5, 42));
        End answerer = answerer();
        caller.meet(answerer);

        for (End end : new End[] {caller, answerer}) {
            assertThat(end.refusal.reason()).isEqualTo(Reason.OTHER_VERSION);
            assertThat(end.refusal).hasMessageContainingAll("version 99", "version " + Bootstrap.PROTOCOL_VERSION);
        }
    }

    @Test
    void aRecordedHandshakeIsWorthless() throws IOException {
        End caller = caller();
        caller.meet(answerer());
        End recording = new End(null);
        caller.sent.writeTo(recording.sent);
        End answerer = answerer();
        recording.meet(answerer);

        assertThat(answerer.refusal.reason()).isEqualTo(Reason.WRONG_SECRET);
    }

    @Test
    void everyByteIsAuthenticated() throws IOException {
        for (int at = 0; at < 2 * BYTES_EACH_WAY; at++) {
            End caller = caller();
            End answerer = answerer();
            End damaging = at < BYTES_EACH_WAY ? caller : answerer;
            damaging.corruptAt = at % BYTES_EACH_WAY;
            caller.meet(answerer);

            assertThat(damaging.other.refusal).as("byte %d", at).isNotNull();
            assertThat(damaging.other.refusal.reason()).isNotEqualTo(Reason.OTHER_VERSION);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 32, 64, 65, 200})
    void theKeyedHashIsHmac(int keyBytes) throws GeneralSecurityException {
        byte[] key = Secrets.random(keyBytes);
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(key, "HmacSHA256"));

        assertThat(Secrets.keyedHash(key, Arrays.copyOf(SECRET, 7), Arrays.copyOfRange(SECRET, 7, SECRET.length)))
                .isEqualTo(mac.doFinal(SECRET));
    }
}
