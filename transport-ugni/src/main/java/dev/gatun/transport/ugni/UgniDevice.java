package dev.gatun.transport.ugni;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.spi.Device;
import dev.gatun.transport.spi.Limits;
import dev.gatun.transport.spi.Receiver;
import dev.gatun.transport.spi.Transport;

/** What a rank's channels have in common. It holds nothing open, since each channel attaches for itself. */
record UgniDevice(Model model, Credentials credentials, long fmaLimitBytes, int keptRegistrations) implements Device {
    /** Well below the 2 GiB from which clients of the block transfer engine disagree on its limit. */
    private static final long MAX_TRANSFER_BYTES = 1L << 30;

    /** An event names its sender in 24 bits on Aries. */
    private static final int MAX_RANKS = 1 << 24;

    Limits limits(int ranks) {
        int payloadBytes = Mailboxes.payloadBytes(ranks);
        return new Limits(
                0,
                payloadBytes,
                payloadBytes,
                Limits.Access.DEVICE,
                MAX_TRANSFER_BYTES,
                model.getAlignment(),
                Limits.Atomics.DEVICE,
                keptRegistrations);
    }

    @Override
    public Transport openTransport(int rank, int size, int reached, Receiver receiver) {
        if (size > MAX_RANKS) {
            throw new GatunException("a channel over ugni holds at most " + MAX_RANKS + " ranks, not " + size);
        }
        Domain domain = new Domain(credentials, reached);
        try {
            return new UgniTransport(this, domain, rank, size, reached, receiver);
        } catch (RuntimeException | Error e) {
            domain.close();
            throw e;
        }
    }

    @Override
    public void close() {}
}
