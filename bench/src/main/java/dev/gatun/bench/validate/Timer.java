package dev.gatun.bench.validate;

import java.time.Duration;
import java.util.Arrays;

/**
 * Times a short action on a machine that has other things to do. The median of a slice ignores the times when the
 * thread was put aside; callers keep the best of several slices, since noise only ever slows.
 */
final class Timer {
    /** How many slices make a figure. */
    static final int SLICES = 4;

    private static final int FEWEST_SAMPLES = 3;

    private final long sliceNanos;
    private final long[] samples = new long[1 << 14];

    Timer(Duration slice) {
        sliceNanos = slice.toNanos();
    }

    /** {@return the median time of {@code action} over one slice, in microseconds} */
    double medianMicros(Runnable action) {
        long start = System.nanoTime();
        long last = start;
        int count = 0;
        while (count < samples.length && (count < FEWEST_SAMPLES || last - start < sliceNanos)) {
            action.run();
            long now = System.nanoTime();
            samples[count++] = Math.max(1, now - last);
            last = now;
        }
        Arrays.sort(samples, 0, count);
        return samples[count / 2] / 1000.0;
    }

    /** {@return the best median of {@value #SLICES} slices} */
    double bestMicros(Runnable action) {
        double best = Double.POSITIVE_INFINITY;
        for (int slice = 0; slice < SLICES; slice++) {
            best = Math.min(best, medianMicros(action));
        }
        return best;
    }
}
