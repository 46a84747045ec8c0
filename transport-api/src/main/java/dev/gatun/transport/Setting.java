package dev.gatun.transport;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/**
 * One named, typed setting. The setting {@code verbs.gid-index} is read from the system property {@code
 * gatun.verbs.gid-index} or the variable {@code GATUN_VERBS_GID_INDEX}. Immutable.
 *
 * @param name lower case, with dots and hyphens
 * @param defaultText the value when none is given, as a user would type it
 * @param description one sentence for {@code gatun info}
 * @param parser turns trimmed text into a value, or throws {@link IllegalArgumentException} saying what it expects
 */
public record Setting<T>(String name, String defaultText, String description, Function<String, T> parser) {

    /** {@return a setting that takes any text} */
    public static Setting<String> text(String name, String defaultText, String description) {
        return new Setting<>(name, defaultText, description, text -> text);
    }

    /** {@return a setting that takes one of {@code choices}, in either case} */
    public static Setting<String> choice(String name, String defaultText, List<String> choices, String description) {
        return new Setting<>(name, defaultText, description, text -> {
            String choice = text.toLowerCase(Locale.ROOT);
            if (!choices.contains(choice)) {
                throw new IllegalArgumentException(Spelling.suggestion(choice, choices));
            }
            return choice;
        });
    }

    /** {@return a setting that takes true, false, on, off, yes, no, 1 or 0} */
    public static Setting<Boolean> flag(String name, boolean defaultValue, String description) {
        return new Setting<>(
                name, String.valueOf(defaultValue), description, text -> switch (text.toLowerCase(Locale.ROOT)) {
                    case "true", "on", "yes", "1" -> true;
                    case "false", "off", "no", "0" -> false;
                    default -> throw new IllegalArgumentException("expected true or false");
                });
    }

    /** {@return a setting that takes a whole number from {@code min} to {@code max}} */
    public static Setting<Integer> number(String name, int defaultValue, int min, int max, String description) {
        return new Setting<>(name, String.valueOf(defaultValue), description, text -> {
            if (!text.matches("[-+]?\\d{1,18}") || Long.parseLong(text) < min || Long.parseLong(text) > max) {
                throw new IllegalArgumentException("expected a whole number from " + min + " to " + max);
            }
            return Integer.valueOf(text);
        });
    }

    /** {@return a setting that takes a size from {@code min} to {@code max}, as {@link #parseBytes} reads it} */
    public static Setting<Long> bytes(String name, String defaultText, long min, long max, String description) {
        return new Setting<>(name, defaultText, description, text -> {
            long bytes = parseBytes(text);
            if (bytes < min || bytes > max) {
                throw new IllegalArgumentException("expected " + min + " to " + max + " bytes");
            }
            return bytes;
        });
    }

    /** {@return a setting that takes a positive time, as {@link #parseDuration} reads it} */
    public static Setting<Duration> duration(String name, String defaultText, String description) {
        return new Setting<>(name, defaultText, description, Setting::parseDuration);
    }

    /** {@return the bytes in a size such as 512, 64K or 3g, where K, M and G are powers of 1024} */
    public static long parseBytes(String text) {
        String size = text.strip().toUpperCase(Locale.ROOT);
        if (!size.matches("\\d{1,18} *([KMG](IB)?|B)?")) {
            throw new IllegalArgumentException("expected a size such as 512, 64K, 8M or 3G");
        }
        long number = Long.parseLong(size.replaceAll("\\D", ""));
        int shift = size.contains("G") ? 30 : size.contains("M") ? 20 : size.contains("K") ? 10 : 0;
        if (number > Long.MAX_VALUE >> shift) {
            throw new IllegalArgumentException("expected a size below 2^63 bytes");
        }
        return number << shift;
    }

    /** {@return the positive time in text such as 500ms, 2.5s, 10m or 1h; a bare number is seconds} */
    public static Duration parseDuration(String text) {
        String time = text.strip().toLowerCase(Locale.ROOT);
        long millis = 0;
        if (time.matches("\\d{1,6}(\\.\\d+)? *(ms|s|m|min|h)?")) {
            long unit = time.endsWith("ms") ? 1 : time.contains("m") ? 60_000 : time.endsWith("h") ? 3_600_000 : 1000;
            millis = new BigDecimal(time.replaceAll("[^\\d.]", ""))
                    .multiply(BigDecimal.valueOf(unit))
                    .longValue();
        }
        if (millis == 0) {
            throw new IllegalArgumentException("expected a positive time such as 500ms, 30s or 5m");
        }
        return Duration.ofMillis(millis);
    }

    /** {@return the environment variable that sets this} */
    public String variable() {
        return Settings.variableFor(name);
    }
}
