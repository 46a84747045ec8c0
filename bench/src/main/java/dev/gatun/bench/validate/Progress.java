package dev.gatun.bench.validate;

import java.io.PrintWriter;
import java.util.concurrent.TimeUnit;

/** Says what is being checked, in whole lines, because launchers pass on nothing less. */
final class Progress {
    private static final long SOAK_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final PrintWriter out;
    private final long start = System.nanoTime();
    private long shown = start;
    private String last = "";

    Progress(PrintWriter out) {
        this.out = out;
    }

    /** Shows every step of the first pass, and after that one now and then. */
    void show(String scope, int pass, String step) {
        long now = System.nanoTime();
        String line = scope + ": " + (pass == 0 ? "" : "pass " + (pass + 1) + ", ") + step;
        if (!line.equals(last) && (pass == 0 || now - shown >= SOAK_INTERVAL_NANOS)) {
            last = line;
            shown = now;
            out.printf("[%3s s] %s%n", TimeUnit.NANOSECONDS.toSeconds(now - start), line);
            out.flush();
        }
    }
}
