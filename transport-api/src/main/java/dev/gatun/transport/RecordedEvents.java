package dev.gatun.transport;

import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.Timespan;

/** The flight recorder's events. Only {@link Events} may name this class, which needs the jdk.jfr module. */
final class RecordedEvents {
    private RecordedEvents() {}

    @Category("Gatun")
    abstract static class TransportEvent extends Event {
        @Label("Rank")
        int rank;

        @Label("Transport")
        String transport = "";

        void commit(int rank, String transport) {
            this.rank = rank;
            this.transport = transport;
            commit();
        }
    }

    @Name("dev.gatun.Connection")
    @Label("Connection")
    @Description("A new channel was given its transport to a peer")
    static final class Connection extends TransportEvent {
        @Label("Peer")
        int peer;

        @Label("Reason")
        String reason = "";
    }

    @Name("dev.gatun.Registration")
    @Label("Registration")
    @Description("A transport was asked to register memory")
    static final class Registration extends TransportEvent {
        @Label("Size")
        @DataAmount
        long bytes;

        @Label("Time Taken")
        @Timespan
        long took;

        @Label("Accepted")
        boolean accepted;
    }

    @Name("dev.gatun.Fallback")
    @Label("Fallback")
    @Description("A large transfer could not take the fast path")
    static final class Fallback extends TransportEvent {
        @Label("Size")
        @DataAmount
        long bytes;

        @Label("Reason")
        String reason = "";
    }

    static void connection(int rank, String transport, int peer, String reason) {
        Connection event = new Connection();
        event.peer = peer;
        event.reason = reason;
        event.commit(rank, transport);
    }

    static void registration(int rank, String transport, long bytes, long nanos, boolean accepted) {
        Registration event = new Registration();
        event.bytes = bytes;
        event.took = nanos;
        event.accepted = accepted;
        event.commit(rank, transport);
    }

    static void fallback(int rank, String transport, long bytes, String reason) {
        Fallback event = new Fallback();
        event.bytes = bytes;
        event.reason = reason;
        event.commit(rank, transport);
    }
}
