package dev.gatun.launch;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;

/**
 * What the ranks run.
 *
 * @param main the class or source file, as {@code java} takes it
 * @param classPath what it adds to the class path
 */
record Program(String main, List<String> classPath) {
    static Program named(String name) {
        if (name.isBlank() || name.startsWith("-") || name.startsWith("@")) {
            throw new IllegalArgumentException("'" + name + "' is not a class, a jar or a .java file");
        }
        boolean jar = name.toLowerCase(Locale.ROOT).endsWith(".jar");
        if ((jar || name.endsWith(".java")) && !Files.isRegularFile(Path.of(name))) {
            throw new IllegalArgumentException("there is no file " + name);
        }
        if (name.endsWith(".class") && Files.exists(Path.of(name))) {
            throw new IllegalArgumentException("name the class, not its file " + name + ", and give its class path");
        }
        // "java -jar" would ignore the class path that holds Gatun.
        return jar ? new Program(mainClassOf(name), List.of(name)) : new Program(name, List.of());
    }

    /** {@return whether it is neither a jar nor on this JVM's class path} */
    boolean needsClassPath() {
        return classPath.isEmpty() && ClassLoader.getSystemResource(main.replace('.', '/') + ".class") == null;
    }

    private static String mainClassOf(String jar) {
        try (JarFile file = new JarFile(jar)) {
            Manifest manifest = file.getManifest();
            String main = manifest == null ? null : manifest.getMainAttributes().getValue(Attributes.Name.MAIN_CLASS);
            if (main == null) {
                throw new IllegalArgumentException(
                        jar + " has no Main-Class in its manifest; put it on the class path and name the class");
            }
            return main.strip();
        } catch (IOException e) {
            throw new IllegalArgumentException(jar + " cannot be read as a jar: " + e.getMessage(), e);
        }
    }
}
