import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.gatun.collectives.Bf16;
import dev.gatun.collectives.Buffer;
import dev.gatun.collectives.Communicator;
import dev.gatun.collectives.Datatype;
import dev.gatun.collectives.Op;

// Data-parallel training: gatun run -n 4 examples/Train.java
// Each rank fits y = 1 x0 + 2 x1 + ... + 8 x7 on samples of its own. Weights are float32; gradients travel as BF16.

static final int FEATURES = 8;
static final int BATCH = 32;
static final float LEARNING_RATE = 0.1f;

void main() {
    try (var world = Communicator.open()) {
        var random = new Random(world.rank());
        float[] weights = sample(random);
        world.bcast(weights, 0);

        // Library memory is the fastest kind. Allocate it once, and reuse its Buffer.
        MemorySegment memory = world.allocate(FEATURES * Datatype.BF16.size());
        Buffer gradients = Buffer.of(memory, Datatype.BF16);

        for (int step = 0; step < 200; step++) {
            float[] mine = gradient(weights, random);
            for (int i = 0; i < FEATURES; i++) {
                memory.setAtIndex(JAVA_SHORT, i, Bf16.fromFloat(mine[i]));
            }
            // Every rank gets the same bits, so the copies of the model never drift apart.
            world.allreduce(gradients, Op.SUM);
            for (int i = 0; i < FEATURES; i++) {
                weights[i] -= LEARNING_RATE * Bf16.toFloat(memory.getAtIndex(JAVA_SHORT, i)) / world.size();
            }
        }
        IO.println(Arrays.toString(weights));
    }
}

/** The gradient of half the mean squared error on one batch. */
float[] gradient(float[] weights, Random random) {
    float[] gradient = new float[FEATURES];
    for (int n = 0; n < BATCH; n++) {
        float[] x = sample(random);
        float predicted = 0;
        float measured = (float) random.nextGaussian(0, 0.1);
        for (int i = 0; i < FEATURES; i++) {
            predicted += weights[i] * x[i];
            measured += (i + 1) * x[i];
        }
        for (int i = 0; i < FEATURES; i++) {
            gradient[i] += (predicted - measured) * x[i] / BATCH;
        }
    }
    return gradient;
}

float[] sample(Random random) {
    float[] x = new float[FEATURES];
    for (int i = 0; i < FEATURES; i++) {
        x[i] = (float) random.nextGaussian();
    }
    return x;
}
