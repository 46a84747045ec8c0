package dev.gatun.transport.verbs;

import dev.gatun.transport.GatunException;

/** A call into libibverbs that failed with an error number. */
final class CallFailed extends GatunException {
    private static final long serialVersionUID = 1L;

    final int errno;

    CallFailed(String call, int errno, String words) {
        super(call + " failed: " + words + " (errno " + errno + ")");
        this.errno = errno;
    }
}
