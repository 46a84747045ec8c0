package dev.gatun.bench.cost;

import dev.gatun.collectives.Communicator;

/** The shortest job, for timing start-up. */
public final class Barrier {
    private Barrier() {}

    /** Runs one rank. */
    public static void main(String[] args) {
        try (Communicator world = Communicator.open()) {
            world.barrier();
        }
    }
}
