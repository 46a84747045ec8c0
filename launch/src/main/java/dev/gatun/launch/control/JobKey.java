package dev.gatun.launch.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gatun.transport.net.Secrets;
import java.util.HexFormat;

/** What a control connection must prove that it knows. Immutable. */
public final class JobKey {
    private final byte[] bytes;
    private final boolean secret;

    private JobKey(byte[] bytes, boolean secret) {
        this.bytes = bytes;
        this.secret = secret;
    }

    /** {@return a new secret, fit for an environment variable or a PMI value} */
    public static String randomText() {
        return HexFormat.of().formatHex(Secrets.random(Secrets.HASH_BYTES));
    }

    /** {@return the key of the one job that has this secret} */
    public static JobKey of(String secret) {
        return new JobKey(secret.getBytes(UTF_8), true);
    }

    /** {@return the key of one of the jobs that share a secret, which may be empty} */
    public static JobKey of(byte[] secret, String jobName) {
        return new JobKey(Secrets.keyedHash(secret, jobName.getBytes(UTF_8)), secret.length > 0);
    }

    /** {@return false if anybody can work the key out, so that only the kernel can vouch for a peer} */
    public boolean isSecret() {
        return secret;
    }

    byte[] bytes() {
        return bytes.clone();
    }
}
