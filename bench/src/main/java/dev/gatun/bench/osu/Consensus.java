package dev.gatun.bench.osu;

import dev.gatun.collectives.Communicator;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.function.DoubleBinaryOperator;

/**
 * Combines figures over the ranks between timed runs. It uses small plain messages, so that it neither depends on the
 * collective being measured nor teaches the JIT about types and operators that the benchmark does not use.
 */
final class Consensus {
    private static final int TAG = 9;
    private static final int CHUNK = 256;

    private final Communicator world;
    private final MemorySegment scratch;

    Consensus(Communicator world) {
        this.world = world;
        scratch = world.allocate((long) CHUNK * Double.BYTES);
    }

    double max(double mine) {
        return combine(new double[] {mine}, Math::max)[0];
    }

    double sum(double mine) {
        return combine(new double[] {mine}, Double::sum)[0];
    }

    boolean any(boolean mine) {
        return max(mine ? 1 : 0) > 0;
    }

    /** {@return {@code values}, each replaced by its combination over all ranks} */
    double[] combine(double[] values, DoubleBinaryOperator operator) {
        int firstChild = 2 * world.rank() + 1;
        int endOfChildren = Math.min(firstChild + 2, world.size());
        int parent = (world.rank() - 1) / 2;
        for (int from = 0; from < values.length; from += CHUNK) {
            int count = Math.min(CHUNK, values.length - from);
            MemorySegment chunk = scratch.asSlice(0, (long) count * Double.BYTES);
            for (int child = firstChild; child < endOfChildren; child++) {
                world.receive(chunk, child, TAG);
                for (int i = 0; i < count; i++) {
                    double theirs = chunk.getAtIndex(ValueLayout.JAVA_DOUBLE, i);
                    values[from + i] = operator.applyAsDouble(values[from + i], theirs);
                }
            }
            MemorySegment.copy(values, from, chunk, ValueLayout.JAVA_DOUBLE, 0, count);
            if (world.rank() > 0) {
                world.send(chunk, parent, TAG);
                world.receive(chunk, parent, TAG);
                MemorySegment.copy(chunk, ValueLayout.JAVA_DOUBLE, 0, values, from, count);
            }
            for (int child = firstChild; child < endOfChildren; child++) {
                world.send(chunk, child, TAG);
            }
        }
        return values;
    }
}
