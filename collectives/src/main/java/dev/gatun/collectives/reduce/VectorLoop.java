package dev.gatun.collectives.reduce;

import static jdk.incubator.vector.VectorOperators.ADD;
import static jdk.incubator.vector.VectorOperators.AND;
import static jdk.incubator.vector.VectorOperators.ASHR;
import static jdk.incubator.vector.VectorOperators.I2S;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.NE;
import static jdk.incubator.vector.VectorOperators.S2I;

import dev.gatun.collectives.jit.Template;
import dev.gatun.collectives.layout.Primitive;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.nio.ByteOrder;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.Vector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/**
 * The {@link Template} that does whole vectors with the Vector API. The loop is one method because a vector that
 * crosses a call which the JIT does not inline is boxed; the lane type is known only to each copy, hence raw types.
 */
@SuppressWarnings({"rawtypes", "unchecked"})
final class VectorLoop extends Loop {
    private static final Shape SHAPE = Template.parameters(MethodHandles.lookup(), Shape.class);
    private static final Class<? extends MemorySegment> LEFT = SHAPE.leftKind().segmentClass();
    private static final Class<? extends MemorySegment> RIGHT =
            SHAPE.rightKind().segmentClass();
    private static final Class<? extends MemorySegment> OUT = SHAPE.outKind().segmentClass();
    private static final int LEFT_BYTES = SHAPE.left().bytes();
    private static final int RIGHT_BYTES = SHAPE.right().bytes();
    private static final int OUT_BYTES = SHAPE.out().bytes();
    private static final ByteOrder ORDER = ByteOrder.nativeOrder();
    private static final Primitive LANE = SHAPE.lane();
    private static final VectorSpecies SPECIES = Lanes.widest(LANE);
    private static final int LANES = SPECIES.length();
    private static final VectorSpecies LEFT_SPECIES = Lanes.species(SHAPE.left(), LANES);
    private static final VectorSpecies RIGHT_SPECIES = Lanes.species(SHAPE.right(), LANES);
    private static final VectorSpecies OUT_SPECIES = Lanes.species(SHAPE.out(), LANES);
    private static final VectorSpecies INTS = Lanes.widest(Primitive.INT32);
    private static final VectorOperators.Binary OP = Lanes.operator(SHAPE.op(), LANE);
    private static final boolean LOGICAL = SHAPE.op().isLogical();
    private static final Vector ZERO = SPECIES.zero();
    private static final Vector ONE = SPECIES.broadcast(1);

    @Override
    long run(
            MemorySegment left,
            long leftAt,
            MemorySegment right,
            long rightAt,
            MemorySegment out,
            long outAt,
            long count) {
        MemorySegment x = LEFT.cast(left);
        MemorySegment y = RIGHT.cast(right);
        MemorySegment z = OUT.cast(out);
        long whole = count & -LANES;
        for (long i = 0; i < whole; i += LANES) {
            Vector a = LEFT_SPECIES.fromMemorySegment(x, leftAt + i * LEFT_BYTES, ORDER);
            if (SHAPE.left() == Primitive.BF16) {
                a = ((IntVector) a.convertShape(S2I, INTS, 0))
                        .lanewise(LSHL, 16)
                        .reinterpretAsFloats();
            }
            if (SHAPE.op() != Operator.FIRST) {
                Vector b = RIGHT_SPECIES.fromMemorySegment(y, rightAt + i * RIGHT_BYTES, ORDER);
                if (SHAPE.right() == Primitive.BF16) {
                    b = ((IntVector) b.convertShape(S2I, INTS, 0))
                            .lanewise(LSHL, 16)
                            .reinterpretAsFloats();
                }
                if (LOGICAL) {
                    a = ZERO.blend(ONE, a.compare(NE, ZERO));
                    b = ZERO.blend(ONE, b.compare(NE, ZERO));
                }
                a = a.lanewise(OP, b);
            }
            if (LANE == Primitive.FLOAT32) a = ((FloatVector) a).blend(Float.NaN, a.compare(NE, a));
            if (LANE == Primitive.FLOAT64) a = ((DoubleVector) a).blend(Double.NaN, a.compare(NE, a));
            if (SHAPE.out() == Primitive.BF16) {
                IntVector bits = a.reinterpretAsInts();
                IntVector bias = bits.lanewise(ASHR, 16).lanewise(AND, 1).lanewise(ADD, 0x7fff);
                a = bits.add(bias).lanewise(ASHR, 16).convertShape(I2S, OUT_SPECIES, 0);
            }
            a.intoMemorySegment(z, outAt + i * OUT_BYTES, ORDER);
        }
        return whole;
    }
}
