package dev.gatun.transport;

import org.jspecify.annotations.Nullable;

/** A failure of communication or of its set-up. The message names the cause and, where there is one, the remedy. */
public class GatunException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Reports a failure that has no underlying exception. */
    public GatunException(String message) {
        super(message);
    }

    /** Reports a failure and the exception behind it. */
    public GatunException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    /** {@return this failure again, with the stack trace of the calling thread} */
    public GatunException thrownHere() {
        return new GatunException(String.valueOf(getMessage()), getCause());
    }
}
