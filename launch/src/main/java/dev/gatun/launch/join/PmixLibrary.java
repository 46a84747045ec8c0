package dev.gatun.launch.join;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.gatun.transport.GatunException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** Finds libpmix. Once any copy is loaded, the bindings' request by its soname gets that copy. */
final class PmixLibrary {
    private static final String SONAME = "libpmix.so.2";

    private PmixLibrary() {}

    static void load(String chosen) {
        String library = chosen.isEmpty() ? launchersCopy().orElse(SONAME) : chosen;
        if (!loads(library) && !(chosen.isEmpty() && loads(SONAME))) {
            throw new GatunException("the launcher offers PMIx, but " + library + " cannot be loaded. Install libpmix,"
                    + " give its path in GATUN_PMIX_LIBRARY, or do without it by setting GATUN_RENDEZVOUS");
        }
    }

    private static boolean loads(String library) {
        try {
            SymbolLookup _ = SymbolLookup.libraryLookup(library, Arena.global());
            return true;
        } catch (IllegalArgumentException _) {
            return false;
        }
    }

    /** The launcher's own copy matches its server, and a module or conda installation keeps it off the search path. */
    private static Optional<String> launchersCopy() {
        for (Optional<ProcessHandle> ancestor = ProcessHandle.current().parent();
                ancestor.isPresent();
                ancestor = ancestor.get().parent()) {
            try {
                for (String mapping :
                        Files.readAllLines(Path.of("/proc/" + ancestor.get().pid(), "maps"), ISO_8859_1)) {
                    if (mapping.contains("/" + SONAME)) {
                        return Optional.of(mapping.substring(mapping.indexOf('/')));
                    }
                }
            } catch (IOException _) {
                // Another user's daemon.
                break;
            }
        }
        return Optional.empty();
    }
}
