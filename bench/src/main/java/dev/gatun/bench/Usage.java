package dev.gatun.bench;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;

/** Refusals of wrong usage, which end the command with status 2. */
final class Usage {
    private Usage() {}

    static ParameterException wrong(CommandSpec command, String message) {
        return new ParameterException(command.commandLine(), message);
    }

    /** {@return what {@code interpret} makes of the arguments} Its IllegalArgumentException is wrong usage. */
    static <T> T checked(CommandSpec command, Supplier<T> interpret) {
        try {
            return interpret.get();
        } catch (IllegalArgumentException e) {
            throw new ParameterException(command.commandLine(), e.getMessage(), e);
        }
    }

    /** As {@link #requireWritable}, for a chart. */
    static void requireSvg(CommandSpec command, String option, @Nullable Path file) {
        if (file != null && !file.toString().toLowerCase(Locale.ROOT).endsWith(".svg")) {
            throw wrong(command, option + " writes SVG, so the name must end in .svg, unlike " + file);
        }
        requireWritable(command, option, file);
    }

    /** Refuses a file that cannot be written now, so that no results are lost to it later. */
    static void requireWritable(CommandSpec command, String option, @Nullable Path file) {
        if (file == null) {
            return;
        }
        Path folder = file.toAbsolutePath().getParent();
        if (folder == null || Files.isDirectory(file)) {
            throw wrong(command, option + " needs a file, but " + file + " is a folder");
        }
        if (!Files.isDirectory(folder)) {
            throw wrong(command, option + ": the folder " + folder + " does not exist; create it first");
        }
        if (!Files.isWritable(Files.exists(file) ? file : folder)) {
            throw wrong(command, option + ": no permission to write " + file);
        }
    }
}
