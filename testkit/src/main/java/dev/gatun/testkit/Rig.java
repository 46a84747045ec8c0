package dev.gatun.testkit;

import dev.gatun.transport.Job;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Limits;
import dev.gatun.transport.spi.TransportProvider;
import java.util.List;

/** Runs the contract's jobs on one transport, and sizes their work. */
record Rig(List<TransportProvider> providers, Settings settings, double workScale) {
    /** Runs ranks that each have a channel, and that serve each other until all are done. */
    void run(int ranks, Job.Body<Rank> body) {
        runAndLeave(ranks, rank -> {
            body.run(rank);
            rank.job.barrier();
        });
    }

    /** Runs ranks that each close as soon as they are done. */
    void runAndLeave(int ranks, Job.Body<Rank> body) {
        Job.runThreads(ranks, settings, providers, job -> body.run(new Rank(job.openChannel())));
    }

    Rig withCloseTimeout(String timeout) {
        return new Rig(providers, settings.with(Settings.CLOSE_TIMEOUT, timeout), workScale);
    }

    int scaled(int count) {
        return Math.max(2, (int) (count * workScale));
    }

    /** {@return an odd length of about {@code bytes}, or of {@code messages} full messages if that is less} */
    int length(Limits limits, int bytes, int messages) {
        long wanted = Math.min(scaled(bytes), (long) scaled(messages) * limits.maxSendBytes());
        return (int) Math.max(wanted, 2L * limits.eagerBytes()) | 1;
    }

    /** {@return a length that takes several messages, bounce buffers and device calls} */
    int large(Limits limits) {
        return length(limits, 700_000, 200);
    }
}
