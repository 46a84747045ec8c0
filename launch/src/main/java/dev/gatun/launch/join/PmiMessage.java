package dev.gatun.launch.join;

import dev.gatun.transport.GatunException;
import java.util.HashMap;
import java.util.Map;

/** One line of the PMI-1 wire protocol: {@code key=value} fields in any order. A value may be the job's secret. */
final class PmiMessage {
    private final Map<String, String> fields = new HashMap<>();

    /** Words with no {@code =}, which servers put in their error texts, are skipped. */
    PmiMessage(String line) {
        for (String word : line.strip().split("[ \t]+", -1)) {
            int equals = word.indexOf('=');
            if (equals > 0) {
                fields.putIfAbsent(word.substring(0, equals), word.substring(equals + 1));
            }
        }
    }

    String command() {
        return quotable("cmd");
    }

    boolean succeeded() {
        return fields.getOrDefault("rc", "0").equals("0");
    }

    boolean has(String key) {
        return fields.containsKey(key);
    }

    String text(String key) {
        String value = fields.get(key);
        if (value == null) {
            throw new GatunException("the launcher's PMI answer '" + command() + "' has no " + key);
        }
        return value;
    }

    int number(String key) {
        if (!text(key).matches("\\d{1,9}")) {
            throw new GatunException("the launcher's PMI answer '" + command() + "' has no number for " + key);
        }
        return Integer.parseInt(text(key));
    }

    /** {@return why the request failed, as far as the server said} */
    String complaint() {
        return ("rc=" + quotable("rc") + " " + quotable("msg")).strip();
    }

    /** A garbled field may have run into the secret, so only a plain word or a small number is repeated. */
    private String quotable(String key) {
        String value = fields.getOrDefault(key, "");
        return value.matches("[A-Za-z_-]{0,60}|-?\\d{1,3}") ? value : "?";
    }
}
