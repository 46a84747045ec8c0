package dev.gatun.transport;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Reports that a transfer could not take the fast path: to the log, once per job for each reason. */
final class SlowPaths {
    /** Below this a detour costs too little bandwidth to mention. */
    private static final long NOTABLE_BYTES = 64 * 1024;

    enum Reason {
        FOREIGN_REGION("a put or get needs the target's CPU because its region is not library memory;"
                + " register memory from allocate() to make it direct"),
        NO_REGISTRATION("a transfer is bounced because the device would register no more while others are in flight;"
                + " keep fewer buffers in flight, or raise the limit on locked memory"),
        NO_ALIGNED_MIDDLE("a get is bounced whole because the device wants both addresses aligned, and they differ"
                + " in their low bits; give both buffers the same offset from a 4-byte boundary to make it direct");

        private final String text;

        Reason(String text) {
            this.text = text;
        }
    }

    private final Set<Reason> reported = ConcurrentHashMap.newKeySet();
    private final Events events;

    SlowPaths(Events events) {
        this.events = events;
    }

    void report(Reason reason, String transport, long bytes) {
        if (bytes >= NOTABLE_BYTES) {
            events.fellBack(transport, reason.text, bytes, !reported.contains(reason) && reported.add(reason));
        }
    }
}
