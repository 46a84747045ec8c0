package dev.gatun.transport;

import dev.gatun.transport.spi.Limits;
import dev.gatun.transport.spi.Registration;
import dev.gatun.transport.spi.Transport;
import java.lang.foreign.MemorySegment;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/** One transport of a channel, with the registrations of library memory that it keeps for reuse. */
final class Link {
    final String name;
    final Transport transport;
    final Limits limits;
    final GetPlanner planner;

    private final LibraryMemory memory;
    private final Events events;
    private final Map<Allocation, Lease> leastRecentFirst = new LinkedHashMap<>(16, 0.75f, true);
    private long freesSeen;

    /** A pinned, registered block, shared by the operations that use it. */
    static final class Lease {
        final Allocation allocation;
        final Registration registration;
        final long key0;
        final long key1;
        private int users;

        private Lease(Allocation allocation, Registration registration) {
            this.allocation = allocation;
            this.registration = registration;
            key0 = registration.key0();
            key1 = registration.key1();
        }

        void release() {
            if (--users == 0) {
                allocation.unpin();
            }
        }
    }

    Link(String name, Transport transport, LibraryMemory memory, Events events) {
        this.name = name;
        this.transport = transport;
        this.memory = memory;
        this.events = events;
        limits = transport.limits();
        planner = new GetPlanner(limits.getAlignment(), limits.maxTransferBytes(), SlotPool.SLOT_BYTES);
    }

    Lease lease(Allocation allocation) {
        Lease lease = leastRecentFirst.get(allocation);
        if (lease == null || lease.users == 0) {
            allocation.pin();
        }
        if (lease == null) {
            try {
                lease = new Lease(allocation, register(allocation.pages));
            } catch (RuntimeException e) {
                allocation.unpin();
                throw e;
            }
            leastRecentFirst.put(allocation, lease);
        }
        lease.users++;
        return lease;
    }

    /** Registers memory, giving up idle registrations if the device is short of them. */
    Registration register(MemorySegment pages) {
        dropFreed();
        dropIdleAbove(limits.maxRegistrations() - 1);
        try {
            return registerOnce(pages);
        } catch (GatunException refused) {
            if (!dropIdleAbove(0)) {
                throw refused;
            }
            return registerOnce(pages);
        }
    }

    private Registration registerOnce(MemorySegment pages) {
        long start = System.nanoTime();
        boolean accepted = false;
        try {
            Registration registration = transport.register(pages);
            accepted = true;
            return registration;
        } finally {
            events.registered(name, pages.byteSize(), System.nanoTime() - start, accepted);
        }
    }

    /** {@return whether operations hold registrations that they will give back} */
    boolean hasBusyLeases() {
        return leastRecentFirst.values().stream().anyMatch(lease -> lease.users > 0);
    }

    void dropFreed() {
        long frees = memory.frees();
        if (frees == freesSeen) {
            return;
        }
        freesSeen = frees;
        for (Iterator<Lease> leases = leastRecentFirst.values().iterator(); leases.hasNext(); ) {
            Lease lease = leases.next();
            if (lease.allocation.isFreed()) {
                leases.remove();
                lease.registration.close();
            }
        }
    }

    private boolean dropIdleAbove(int keep) {
        int before = leastRecentFirst.size();
        Iterator<Lease> leases = leastRecentFirst.values().iterator();
        while (leastRecentFirst.size() > keep && leases.hasNext()) {
            Lease lease = leases.next();
            if (lease.users == 0) {
                leases.remove();
                lease.registration.close();
            }
        }
        return leastRecentFirst.size() < before;
    }

    /** Closes the halted transport, once no operation holds a lease. */
    void close() {
        try {
            dropIdleAbove(0);
        } finally {
            transport.close();
        }
    }
}
