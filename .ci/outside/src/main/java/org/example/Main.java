package org.example;

import dev.gatun.collectives.Communicator;
import dev.gatun.collectives.Op;
import java.util.Arrays;

final class Main {
    void main() {
        try (Communicator world = Communicator.open()) {
            // Enough to start the vector loops, which are classes made at run time.
            float[] values = new float[1 << 20];
            for (int round = 0; round < 8; round++) {
                Arrays.fill(values, world.rank() + 1);
                world.allreduce(values, Op.SUM);
            }
            IO.println(values[values.length - 1] + " over " + world.job().transportTo(world.size() - 1));
        }
    }
}
