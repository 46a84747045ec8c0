package dev.gatun.transport;

import java.util.function.BooleanSupplier;

/** Repeats an attempt until it succeeds, and never after that. */
final class Once implements BooleanSupplier {
    private final BooleanSupplier attempt;
    private boolean succeeded;

    Once(BooleanSupplier attempt) {
        this.attempt = attempt;
    }

    @Override
    public boolean getAsBoolean() {
        succeeded = succeeded || attempt.getAsBoolean();
        return succeeded;
    }
}
