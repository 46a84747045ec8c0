package dev.gatun.transport.ugni;

import dev.gatun.transport.GatunException;
import java.util.Map;
import java.util.OptionalInt;

/** What lets a process use the network: the launcher gives them to each job. */
record Credentials(int device, int tag, int cookie) {
    private static final String DEVICE = "PMI_GNI_DEV_ID";
    private static final String TAG = "PMI_GNI_PTAG";
    private static final String COOKIE = "PMI_GNI_COOKIE";
    private static final long MAX_TAG = 0xFF;
    private static final long MAX_COOKIE = 0xFFFF_FFFFL;

    /** Asks the driver for the protection tag that belongs to a cookie. */
    interface TagLookup {
        OptionalInt tagOf(int device, int cookie);
    }

    static Credentials from(Map<String, String> environment, TagLookup driver) {
        int cookie = first(environment, COOKIE, MAX_COOKIE).orElseThrow(() -> absent(COOKIE));
        int device = first(environment, DEVICE, Integer.MAX_VALUE).orElse(0);
        int tag = first(environment, TAG, MAX_TAG)
                .orElseGet(() -> driver.tagOf(device, cookie).orElseThrow(() -> absent(TAG)));
        return new Credentials(device, tag, cookie);
    }

    private static OptionalInt first(Map<String, String> environment, String variable, long max) {
        String list = environment.getOrDefault(variable, "");
        if (list.isBlank()) {
            return OptionalInt.empty();
        }
        String number = list.split(":", 2)[0].strip();
        if (!number.matches("\\d{1,10}") || Long.parseLong(number) > max) {
            throw new GatunException(variable + " cannot be '" + list + "': expected decimal numbers up to " + max
                    + ", separated by colons");
        }
        return OptionalInt.of((int) Long.parseLong(number));
    }

    private static GatunException absent(String variable) {
        return new GatunException(variable + " is not set, so this process has no credentials for the network;"
                + " start it with srun or aprun on a compute node, or export the job's " + COOKIE + " and " + TAG);
    }
}
