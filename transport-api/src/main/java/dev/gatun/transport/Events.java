package dev.gatun.transport;

import jdk.jfr.FlightRecorder;

/**
 * Tells the flight recorder and the log of connections, registrations and fallbacks. Loading an event class or finding
 * a logger takes tens of milliseconds, so neither happens until somebody is listening.
 */
final class Events {
    private static final boolean HAS_RECORDER =
            ModuleLayer.boot().findModule("jdk.jfr").isPresent();

    private final int rank;
    private final boolean verbose;

    Events(int rank, Settings settings) {
        this.rank = rank;
        verbose = settings.get(Settings.VERBOSE);
    }

    /** A new channel has been given its transport to a rank of the job. */
    void connected(Job job, int peer) {
        if (isRecording()) {
            RecordedEvents.connection(rank, job.transportTo(peer), peer, job.explainTransportTo(peer));
        }
        if (verbose) {
            log("rank " + rank + " reaches rank " + peer + " over " + job.transportTo(peer) + ": "
                    + job.explainTransportTo(peer));
        }
    }

    void registered(String transport, long bytes, long nanos, boolean accepted) {
        if (isRecording()) {
            RecordedEvents.registration(rank, transport, bytes, nanos, accepted);
        }
        if (verbose) {
            log("rank " + rank + (accepted ? " registered " : " could not register ") + bytes + " bytes with "
                    + transport);
        }
    }

    /** The recorder gets every fallback, and the log only the {@code first} for its reason. */
    void fellBack(String transport, String reason, long bytes, boolean first) {
        if (isRecording()) {
            RecordedEvents.fallback(rank, transport, bytes, reason);
        }
        if (first) {
            log(transport + ": " + reason);
        }
    }

    private static boolean isRecording() {
        return HAS_RECORDER && FlightRecorder.isInitialized();
    }

    private static void log(String message) {
        System.getLogger("dev.gatun.transport").log(System.Logger.Level.INFO, message);
    }
}
