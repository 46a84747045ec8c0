package dev.gatun.bench.report;

import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;

/** Whole files of UTF-8. It uses the java.io streams because their errors give the system's reason. */
public final class TextFiles {
    private static final int MAX_BYTES = 16 << 20;

    private TextFiles() {}

    /**
     * {@return a saved report, without any byte order mark}
     *
     * @throws IllegalArgumentException if it cannot be read, or is far too large to be one
     */
    public static String read(Path file) {
        try (InputStream in = new FileInputStream(file.toFile())) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw new IllegalArgumentException(file + " is over 16 MiB, too large to be a saved run");
            }
            return new String(bytes, StandardCharsets.UTF_8).replace("\uFEFF", "");
        } catch (IOException e) {
            throw new IllegalArgumentException("cannot read " + e.getMessage(), e);
        }
    }

    /** Replaces {@code file}. */
    public static void write(Path file, String text) {
        try (OutputStream out = new FileOutputStream(file.toFile())) {
            out.write(text.getBytes(StandardCharsets.UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException("cannot write " + file + ": " + e.getMessage(), e);
        }
    }
}
