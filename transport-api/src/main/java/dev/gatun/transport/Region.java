package dev.gatun.transport;

import dev.gatun.transport.spi.Limits;
import dev.gatun.transport.spi.Registration;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Local memory that the peers of a channel may get, put and update. Library memory is reached without this rank's
 * help where the transport can do that; any other memory, only while this rank polls or waits. The region keeps its
 * memory from being collected, released or (if it is library memory) freed. It belongs to the channel's thread.
 */
public final class Region implements AutoCloseable {
    private final OperationTable table;
    private final Operation entry;
    private final Consumer<Region> beforeClose;
    private final List<Registration> registrations = new ArrayList<>();
    private final RemoteKey key;
    private final @Nullable Allocation allocation;
    private boolean closed;

    Region(
            Span span,
            @Nullable Allocation allocation,
            Link[] links,
            OperationTable table,
            Route self,
            Consumer<Region> beforeClose) {
        this.table = table;
        this.allocation = allocation;
        this.beforeClose = beforeClose;
        if (allocation != null) {
            allocation.pin();
        }
        entry = table.open(null, span);
        entry.readable = true;
        entry.writable = !span.isReadOnly();
        List<RemoteKey.DeviceKey> deviceKeys = new ArrayList<>();
        try {
            for (Link link : links) {
                if (allocation != null && span.length() > 0 && link.limits.access() != Limits.Access.NONE) {
                    Registration registration = link.register(widened(allocation, link));
                    registrations.add(registration);
                    deviceKeys.add(new RemoteKey.DeviceKey(link.name, registration.key0(), registration.key1()));
                }
            }
        } catch (RuntimeException e) {
            release();
            throw e;
        }
        key = new RemoteKey(
                self.peer, self.channelId, entry.id, entry.address(0), span.length(), entry.writable, deviceKeys);
    }

    /** {@return the region's bytes and those that a widened get may read beside them} */
    private MemorySegment widened(Allocation allocation, Link link) {
        int unit = link.limits.getAlignment().coarsest();
        long start = GetPlanner.alignDown(entry.address(0), unit);
        long end = GetPlanner.alignUp(entry.address(entry.span.length()), unit);
        return allocation.pages.asSlice(start - allocation.pages.address(), end - start);
    }

    /** {@return the key to give to peers} */
    public RemoteKey key() {
        return key;
    }

    /**
     * Withdraws the region: operations that peers start from now on fail. Wait until they have flushed those they
     * started. Closing the channel closes its regions.
     */
    @Override
    public void close() {
        if (!closed) {
            beforeClose.accept(this);
            release();
        }
    }

    void release() {
        closed = true;
        registrations.forEach(Registration::close);
        if (allocation != null) {
            allocation.unpin();
        }
        table.retire(entry);
        table.recycle(entry);
    }
}
