package dev.gatun.transport.verbs;

import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Device;
import dev.gatun.transport.spi.GetAlignment;
import dev.gatun.transport.spi.Limits;
import dev.gatun.transport.spi.Member;
import dev.gatun.transport.spi.Receiver;
import dev.gatun.transport.spi.Transport;
import java.lang.foreign.Arena;

/** One rank's open port, with the switchboard that all its channels share. */
final class VerbsDevice implements Device {
    private static final int MAX_CACHED_REGISTRATIONS = 1024;

    /** A device's regions are shared by every process and channel on the host. */
    private static final int REGION_SHARES = 64;

    private final Teardown teardown = new Teardown();
    private final Adapter adapter;
    private final Limits limits;
    private final Switchboard switchboard;

    VerbsDevice(Verbs verbs, Member member) {
        adapter = new Adapter(verbs, member.settings());
        teardown.add(adapter::close);
        Arena arena = Arena.ofShared();
        teardown.add(arena::close);
        try {
            limits = findLimits(adapter);
            switchboard = new Switchboard(adapter, member.rank(), new DatagramSocket(adapter, arena, teardown));
        } catch (RuntimeException e) {
            throw teardown.after(e);
        }
        switchboard.start();
        teardown.add(switchboard::close);
        if (member.settings().get(Settings.VERBOSE)) {
            String choice = "rank " + member.rank() + " uses " + adapter.port + " with the GIDs " + adapter.port.gids();
            System.getLogger("dev.gatun.transport").log(System.Logger.Level.INFO, choice);
        }
    }

    /** Makes a queue pair on trial, which alone tells the inline limit, and that reliable connections work at all. */
    static Limits findLimits(Adapter adapter) {
        Address own = Address.of(adapter.port, 0, 0);
        try (Arena arena = Arena.ofConfined();
                Teardown trial = new Teardown()) {
            long queue = new CompletionQueue(adapter, 1, arena, trial).handle;
            QueuePair pair = QueuePair.reliable(adapter, new QueuePair.Shape(queue, queue, 0, QueuePair.MIN_DEPTH, 1));
            trial.add(pair::close);
            return limits(
                    Math.max(0, pair.inlineBytes - Message.HEADER_BYTES),
                    own.maxTransferBytes(),
                    own.atomics(),
                    Math.clamp(adapter.port.capabilities().regions() / REGION_SHARES, 1, MAX_CACHED_REGISTRATIONS));
        }
    }

    static Limits limits(int inlineBytes, long transferBytes, boolean atomics, int registrations) {
        return new Limits(
                inlineBytes,
                Message.MAX_PAYLOAD_BYTES,
                Message.MAX_PAYLOAD_BYTES,
                Limits.Access.DEVICE,
                transferBytes,
                GetAlignment.NONE,
                atomics ? Limits.Atomics.DEVICE : Limits.Atomics.NONE,
                registrations);
    }

    @Override
    public Transport openTransport(int rank, int size, int reached, Receiver receiver) {
        return new VerbsTransport(adapter, switchboard, limits, rank, size, reached, receiver);
    }

    @Override
    public void close() {
        teardown.close();
    }
}
