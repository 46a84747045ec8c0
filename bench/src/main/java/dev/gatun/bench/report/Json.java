package dev.gatun.bench.report;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParseException;
import com.google.gson.Strictness;
import java.nio.file.Path;

/** Records as JSON. Components that are null are left out. */
public final class Json {
    private static final Gson GSON = new GsonBuilder()
            .setPrettyPrinting()
            .disableHtmlEscaping()
            .setStrictness(Strictness.STRICT)
            .create();

    private Json() {}

    /** {@return {@code value} as indented JSON} */
    public static String text(Object value) {
        return GSON.toJson(value) + "\n";
    }

    /** Saves {@code value}, replacing the file. */
    public static void write(Object value, Path file) {
        TextFiles.write(file, text(value));
    }

    /**
     * {@return the record that {@code text} holds} Missing fields become null or zero, whatever their declarations say.
     *
     * @throws IllegalArgumentException if the text is not JSON of that shape
     */
    public static <T> T parse(String text, Class<T> type) {
        try {
            return GSON.fromJson(text, type);
        } catch (JsonParseException e) {
            Throwable cause = e.getCause() == null ? e : e.getCause();
            String reason =
                    String.valueOf(cause.getMessage()).lines().findFirst().orElse("");
            throw new IllegalArgumentException(
                    "not the JSON that Gatun saves: " + reason.replaceFirst("^Use JsonReader.* to accept ", ""), e);
        }
    }
}
