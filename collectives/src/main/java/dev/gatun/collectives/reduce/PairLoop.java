package dev.gatun.collectives.reduce;

import dev.gatun.collectives.jit.Bits;
import dev.gatun.collectives.jit.Template;
import dev.gatun.collectives.layout.Primitive;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;

/** The {@link Template} for MINLOC and MAXLOC: the extreme value, with the lowest index at which it stands. */
final class PairLoop extends Loop {
    private static final Shape SHAPE = Template.parameters(MethodHandles.lookup(), Shape.class);
    private static final Class<? extends MemorySegment> LEFT = SHAPE.leftKind().segmentClass();
    private static final Class<? extends MemorySegment> RIGHT =
            SHAPE.rightKind().segmentClass();
    private static final Class<? extends MemorySegment> OUT = SHAPE.outKind().segmentClass();
    private static final Operator EXTREME = SHAPE.op() == Operator.MINLOC ? Operator.MIN : Operator.MAX;
    private static final boolean FLOATING = SHAPE.out().family() == Primitive.Family.FLOATING;
    private static final int VALUE = SHAPE.out().valueBytes();
    private static final int INDEX = SHAPE.out().indexBytes();

    @Override
    long run(
            MemorySegment left,
            long leftAt,
            MemorySegment right,
            long rightAt,
            MemorySegment out,
            long outAt,
            long count) {
        for (long i = 0; i < count; i++) {
            long at = i * (VALUE + INDEX);
            long a = Bits.get(LEFT.cast(left), leftAt + at, VALUE);
            long b = Bits.get(RIGHT.cast(right), rightAt + at, VALUE);
            long aIndex = Bits.get(LEFT.cast(left), leftAt + at + VALUE, INDEX);
            long bIndex = Bits.get(RIGHT.cast(right), rightAt + at + VALUE, INDEX);
            long best = extreme(a, b);
            // Combining a value with itself makes a NaN canonical, so that bits can be compared.
            long index = Math.min(
                    extreme(a, a) == best ? aIndex : Long.MAX_VALUE, extreme(b, b) == best ? bIndex : Long.MAX_VALUE);
            Bits.set(OUT.cast(out), outAt + at, VALUE, best);
            Bits.set(OUT.cast(out), outAt + at + VALUE, INDEX, index);
        }
        return count;
    }

    private static long extreme(long a, long b) {
        if (!FLOATING) return Arithmetic.integers(EXTREME, false, a, b);
        return VALUE == Float.BYTES
                ? Float.floatToIntBits(
                        Arithmetic.floats(EXTREME, Float.intBitsToFloat((int) a), Float.intBitsToFloat((int) b)))
                : Double.doubleToLongBits(
                        Arithmetic.doubles(EXTREME, Double.longBitsToDouble(a), Double.longBitsToDouble(b)));
    }
}
