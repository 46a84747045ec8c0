package dev.gatun.transport;

import dev.gatun.transport.spi.Registration;
import dev.gatun.transport.spi.Transfer;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The part of an operation that one device call moves. Pooled. */
final class Piece implements Transfer {
    private final DeviceMoves owner;

    Operation operation;
    Kind kind = Kind.PUT;

    /** The wanted bytes: where they are in the operation's span, and how many. */
    long position;

    long wanted;

    /** A widened get reads this many bytes before them, and {@link #length} in all. */
    long lead;

    long length;

    SlotPool.@Nullable Slot slot;

    Link.@Nullable Lease slotLease;

    Piece(DeviceMoves owner, Operation operation) {
        this.owner = owner;
        this.operation = operation;
    }

    @Override
    public Kind kind() {
        return kind;
    }

    @Override
    public int peer() {
        return operation.route().peer;
    }

    @Override
    public long length() {
        return length;
    }

    @Override
    public MemorySegment localSegment() {
        return slot != null ? slot.segment() : operation.span.segment();
    }

    @Override
    public long localOffset() {
        return slot != null ? 0 : operation.span.offset() + position;
    }

    @Override
    public Registration localRegistration() {
        return Objects.requireNonNull(slot != null ? slotLease : operation.lease).registration;
    }

    @Override
    public long remoteAddress() {
        return operation.remote.address + position - lead;
    }

    @Override
    public long remoteKey0() {
        return operation.remote.key0;
    }

    @Override
    public long remoteKey1() {
        return operation.remote.key1;
    }

    @Override
    public long operand() {
        return operation.operand;
    }

    @Override
    public long expected() {
        return operation.expected;
    }

    @Override
    public void complete(long previous) {
        owner.completed(this, previous);
    }

    @Override
    public void fail(GatunException cause) {
        operation.fail(cause);
        owner.completed(this, 0);
    }
}
