package dev.gatun.bench.osu;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Checks of flags' values. Each throws IllegalArgumentException, naming the flag. */
final class Flags {
    private Flags() {}

    /** {@return the one of {@code choices} that was typed, in either case} */
    static String choice(String flag, String typed, List<String> choices) {
        String choice = typed.strip().toLowerCase(Locale.ROOT);
        if (!choices.contains(choice)) {
            throw new IllegalArgumentException(
                    flag + " cannot be '" + typed + "': choose from " + String.join(", ", choices));
        }
        return choice;
    }

    /** {@return the one of {@code constants} whose lower-case name was typed} */
    static <T extends Enum<T>> T constant(String flag, String typed, T[] constants) {
        List<String> names = Arrays.stream(constants).map(T::toString).toList();
        return constants[names.indexOf(choice(flag, typed, names))];
    }

    static void requireIn(String flag, @Nullable Integer value, int min, int max) {
        if (value != null && (value < min || value > max)) {
            String range = max == Integer.MAX_VALUE ? min + " or more" : "from " + min + " to " + max;
            throw new IllegalArgumentException(flag + " must be " + range + ", not " + value);
        }
    }
}
