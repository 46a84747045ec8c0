package dev.gatun.transport.net;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.Arrays;

/** Random bytes and a keyed hash, without the tens of milliseconds that a cold {@code javax.crypto} adds to a launch. */
public final class Secrets {
    /** The length of a {@link #keyedHash}. */
    public static final int HASH_BYTES = 32;

    private static final int BLOCK_BYTES = 64;

    private Secrets() {}

    /** {@return {@code count} unpredictable bytes} */
    public static byte[] random(int count) {
        byte[] bytes = new byte[count];
        try (InputStream in = new FileInputStream("/dev/urandom")) {
            if (in.readNBytes(bytes, 0, count) == count) {
                return bytes;
            }
        } catch (IOException _) {
            // A sandbox may have no /dev.
        }
        Fallback.RANDOM.nextBytes(bytes);
        return bytes;
    }

    /** {@return HMAC-SHA-256 of the joined {@code parts}} */
    public static byte[] keyedHash(byte[] key, byte[]... parts) {
        MessageDigest digest = sha256();
        byte[] block = Arrays.copyOf(key.length > BLOCK_BYTES ? digest.digest(key) : key, BLOCK_BYTES);
        digest.update(masked(block, 0x36));
        for (byte[] part : parts) {
            digest.update(part);
        }
        byte[] inner = digest.digest();
        digest.update(masked(block, 0x5c));
        return digest.digest(inner);
    }

    private static byte[] masked(byte[] block, int mask) {
        byte[] result = new byte[block.length];
        for (int i = 0; i < block.length; i++) {
            result[i] = (byte) (block[i] ^ mask);
        }
        return result;
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java platform has SHA-256", e);
        }
    }

    private static final class Fallback {
        static final SecureRandom RANDOM = new SecureRandom();
    }
}
