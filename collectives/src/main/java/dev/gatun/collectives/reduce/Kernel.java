package dev.gatun.collectives.reduce;

import dev.gatun.collectives.Datatype;
import dev.gatun.collectives.Op;
import java.lang.foreign.MemorySegment;

/**
 * One operator applied to packed data of one type, in any kind of segment and at any alignment.
 *
 * <p>Counts are in the kernel's own elements of {@link #elementBytes()}, between any two of which data may be cut. An
 * output may be exactly one of the inputs, but must not otherwise overlap them. Kernels are thread-safe and allocate
 * nothing once warm.
 *
 * <p>An algorithm that combines in several steps keeps BF16 and FP16 from being rounded at each: it calls {@link
 * #widen}, combines with {@link #accumulators()}, and calls {@link #narrow} at the end. For all other types these are
 * copies and this kernel.
 */
public abstract sealed class Kernel permits BuiltInKernel, UserKernel {
    private final long elementBytes;
    private final boolean commutative;

    Kernel(long elementBytes, boolean commutative) {
        this.elementBytes = elementBytes;
        this.commutative = commutative;
    }

    /** The kernel for a pair, or {@link IllegalArgumentException} if the operator means nothing for the type. */
    public static Kernel of(Op op, Datatype type) {
        Op.Function function = op.function();
        return function == null
                ? BuiltInKernel.find(op.signature(), type)
                : UserKernel.find(function, op.isCommutative(), Math.max(1, type.size()));
    }

    /** One primitive for a built-in operator; one whole element of the datatype for a user's. Never zero. */
    public final long elementBytes() {
        return elementBytes;
    }

    public final boolean isCommutative() {
        return commutative;
    }

    /** {@code out = left op right}. */
    public abstract void combine(
            MemorySegment left,
            long leftAt,
            MemorySegment right,
            long rightAt,
            MemorySegment out,
            long outAt,
            long count);

    /** {@code out = in[0] op in[1] op ... op in[k - 1]}, from left to right and rounded once; a copy if k is 1. */
    public final void fold(MemorySegment[] in, long[] offsets, int k, MemorySegment out, long outAt, long count) {
        if (k == 2) {
            combine(in[0], offsets[0], in[1], offsets[1], out, outAt, count);
        } else if (k == 1) {
            copy(in[0], offsets[0], out, outAt, count);
        } else if (k > 2) {
            foldMany(in, offsets, k, out, outAt, count);
        } else {
            throw new IllegalArgumentException("A reduction needs at least one input, but got " + k);
        }
    }

    abstract void foldMany(MemorySegment[] in, long[] offsets, int k, MemorySegment out, long outAt, long count);

    /** The kernel that combines accumulators. */
    public Kernel accumulators() {
        return this;
    }

    /** The size of one element's accumulator. */
    public final long accumulatorBytes() {
        return accumulators().elementBytes;
    }

    /** Whether accumulators differ from elements. */
    public final boolean widens() {
        return accumulatorBytes() != elementBytes;
    }

    /** Turns elements into accumulators. If this kernel {@link #widens()}, the ranges must not overlap. */
    public void widen(MemorySegment in, long inAt, MemorySegment accumulators, long accumulatorsAt, long count) {
        copy(in, inAt, accumulators, accumulatorsAt, count);
    }

    /** Rounds accumulators to elements. If this kernel {@link #widens()}, the ranges must not overlap. */
    public void narrow(MemorySegment accumulators, long accumulatorsAt, MemorySegment out, long outAt, long count) {
        copy(accumulators, accumulatorsAt, out, outAt, count);
    }

    final void copy(MemorySegment from, long fromAt, MemorySegment to, long toAt, long count) {
        MemorySegment.copy(from, fromAt, to, toAt, Math.multiplyExact(count, elementBytes));
    }
}
