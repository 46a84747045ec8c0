package dev.gatun.transport.ugni;

import static dev.gatun.transport.ugni.bindings.Gni.GNI_CqErrorRecoverable;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_CqErrorStr;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_RC_SUCCESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.gatun.transport.GatunException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** libugni's return codes and failed completions, in words. */
final class Codes {
    private static final int TEXT_BYTES = 1024;
    private static final List<String> NAMES = List.of(
            "SUCCESS",
            "NOT_DONE",
            "INVALID_PARAM",
            "ERROR_RESOURCE",
            "TIMEOUT",
            "PERMISSION_ERROR",
            "DESCRIPTOR_ERROR",
            "ALIGNMENT_ERROR",
            "INVALID_STATE",
            "NO_MATCH",
            "SIZE_ERROR",
            "TRANSACTION_ERROR",
            "ILLEGAL_OP",
            "ERROR_NOMEM");

    private Codes() {}

    static String name(int code) {
        return code >= 0 && code < NAMES.size() ? "GNI_RC_" + NAMES.get(code) : "code " + code;
    }

    static void check(int code, String call) {
        if (code != GNI_RC_SUCCESS()) {
            throw new GatunException(call + " failed with " + name(code));
        }
    }

    static void check(int code, String call, String remedy) {
        if (code != GNI_RC_SUCCESS()) {
            throw new GatunException(call + " failed with " + name(code) + ": " + remedy);
        }
    }

    static String describe(long failedEntry) {
        // The last byte stays zero whatever the library writes.
        MemorySegment text = Arena.ofAuto().allocate(TEXT_BYTES + 1);
        boolean known = GNI_CqErrorStr(failedEntry, text, TEXT_BYTES) == GNI_RC_SUCCESS();
        return known ? text.getString(0).strip() : "completion entry 0x" + Long.toHexString(failedEntry);
    }

    static boolean isRecoverable(long failedEntry) {
        MemorySegment out = Arena.ofAuto().allocate(JAVA_INT);
        return GNI_CqErrorRecoverable(failedEntry, out) == GNI_RC_SUCCESS() && out.get(JAVA_INT, 0) != 0;
    }
}
