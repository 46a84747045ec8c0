package dev.gatun.collectives.reduce;

import dev.gatun.collectives.jit.MemoryKind;
import dev.gatun.collectives.layout.Primitive;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The loops of one operator and set of types, made on demand for each combination of kinds of memory. */
final class LoopTable {
    private final Operator op;
    private final Primitive leftType;
    private final Primitive rightType;
    private final Primitive outType;

    /** Read without a lock, as a loop has only static state. */
    private final @Nullable Loop[] loops = new Loop[MemoryKind.COUNT * MemoryKind.COUNT * MemoryKind.COUNT];

    LoopTable(Operator op, Primitive leftType, Primitive rightType, Primitive outType) {
        this.op = op;
        this.leftType = leftType;
        this.rightType = rightType;
        this.outType = outType;
    }

    @SuppressWarnings("EnumOrdinal") // An index into loops.
    void run(
            MemorySegment left,
            long leftAt,
            MemorySegment right,
            long rightAt,
            MemorySegment out,
            long outAt,
            long count) {
        int slot = MemoryKind.of(left).ordinal();
        slot = slot * MemoryKind.COUNT + MemoryKind.of(right).ordinal();
        slot = slot * MemoryKind.COUNT + MemoryKind.of(out).ordinal();
        Loop loop = loops[slot];
        if (loop == null) loop = create(slot, MemoryKind.of(left), MemoryKind.of(right), MemoryKind.of(out));
        loop.run(left, leftAt, right, rightAt, out, outAt, count);
    }

    private synchronized Loop create(int slot, MemoryKind left, MemoryKind right, MemoryKind out) {
        Loop loop = loops[slot];
        if (loop == null) {
            loop = new Shape(op, leftType, rightType, outType, left, right, out).completeLoop();
            loops[slot] = loop;
        }
        return loop;
    }
}
