package dev.gatun.transport;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A channel's operations, pooled and found by ids that a later use of the same entry does not answer to. */
final class OperationTable {
    private static final int INDEX_BITS = 28;
    private static final long INDEX_MASK = (1L << INDEX_BITS) - 1;

    private Operation[] entries = new Operation[16];
    private int[] idle = new int[16];
    private int size;
    private int idleCount;

    /** {@return a blank operation that holds {@code span}} */
    Operation open(@Nullable Route route, Span span) {
        span.retain();
        Operation operation = idleCount > 0 ? entries[idle[--idleCount]] : grow();
        do {
            operation.id += 1L << INDEX_BITS;
        } while (operation.id == 0);
        operation.live = true;
        operation.route = route;
        operation.span.set(span);
        operation.readable = false;
        operation.writable = false;
        operation.cursor = 0;
        operation.end = span.length();
        operation.pending = 0;
        operation.awaitsAnswer = false;
        operation.replyTo = 0;
        operation.flagged = false;
        operation.followed = false;
        operation.flushed = false;
        operation.servedId = 0;
        operation.value = 0;
        if (route != null) {
            route.operations++;
        }
        return operation;
    }

    private Operation grow() {
        if (size > INDEX_MASK) {
            throw new GatunException("more than " + INDEX_MASK + " operations are in flight; flush some");
        }
        if (size == entries.length) {
            entries = Arrays.copyOf(entries, 2 * size);
            idle = Arrays.copyOf(idle, 2 * size);
        }
        Operation operation = new Operation(size);
        entries[size++] = operation;
        return operation;
    }

    @Nullable
    Operation find(long id) {
        int index = (int) (id & INDEX_MASK);
        if (index >= size) {
            return null;
        }
        Operation operation = entries[index];
        return operation.live && operation.id == id ? operation : null;
    }

    /** Lets go of an operation's memory, and makes its id unknown. */
    void retire(Operation operation) {
        operation.live = false;
        if (operation.route != null) {
            operation.route.operations--;
        }
        if (operation.lease != null) {
            operation.lease.release();
            operation.lease = null;
        }
        operation.span.release();
        operation.span.clear();
    }

    void recycle(Operation retired) {
        retired.completion = null;
        retired.parent = null;
        retired.failure = null;
        idle[idleCount++] = (int) (retired.id & INDEX_MASK);
    }

    List<Operation> live() {
        return Arrays.stream(entries, 0, size).filter(entry -> entry.live).toList();
    }
}
