package dev.gatun.transport.net;

import java.io.IOException;

/** The other end of a connection is not the rank that was wanted. The message reads as a clause of its own. */
public final class HandshakeException extends IOException {
    private static final long serialVersionUID = 1L;

    /** Why a connection was refused. Only {@link #OTHER_VERSION} is proven to come from a rank of this job. */
    public enum Reason {
        NOT_GATUN,
        OTHER_RANK,
        WRONG_SECRET,
        OTHER_VERSION
    }

    private final Reason reason;

    HandshakeException(Reason reason, String message) {
        super(message);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }
}
