package dev.gatun.transport.verbs;

import java.util.ArrayDeque;
import java.util.Deque;

/** Frees resources in the reverse of the order they were made in, and all of them even if one fails. */
final class Teardown implements AutoCloseable {
    private final Deque<Runnable> steps = new ArrayDeque<>();

    void add(Runnable step) {
        steps.push(step);
    }

    /** {@return {@code failure}, after freeing what a set-up had made when it failed} */
    RuntimeException after(RuntimeException failure) {
        try {
            close();
        } catch (RuntimeException e) {
            failure.addSuppressed(e);
        }
        return failure;
    }

    @Override
    public void close() {
        while (!steps.isEmpty()) {
            try {
                steps.pop().run();
            } catch (RuntimeException e) {
                throw after(e);
            }
        }
    }
}
