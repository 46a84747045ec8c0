package dev.gatun.transport.ugni;

import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_DEVICE_ARIES;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_DEVICE_GEMINI;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.testkit.Child;
import dev.gatun.transport.spi.TransportProvider;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Loads the stand-in libugni, resets it for each test, and fails a test that broke its rules or leaked. */
final class StandIn implements BeforeEachCallback, AfterEachCallback {
    static final int TAG = 73;
    static final Map<String, String> CREDENTIALS = Map.of("PMI_GNI_PTAG", "" + TAG, "PMI_GNI_COOKIE", "3221291008");

    private static final long SEED = Long.getLong("seed", 1);

    /** Built when a test first needs it, so that finding the tests needs no compiler. */
    private static final class Control {
        private static final SymbolLookup LIBRARY = load();
        static final MethodHandle SET = bind("stand_in_set", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG));
        static final MethodHandle COUNT = bind("stand_in_count", FunctionDescriptor.of(JAVA_LONG, ADDRESS));
        static final MethodHandle RESET = bind("stand_in_reset", FunctionDescriptor.ofVoid());

        private static SymbolLookup load() {
            try (Child build = Child.start(List.of(Child.projectFile("lab/ugni-sim"), "--library"))) {
                return SymbolLookup.libraryLookup(Path.of(build.succeeds().strip()), Arena.global());
            }
        }

        private static MethodHandle bind(String name, FunctionDescriptor signature) {
            return Linker.nativeLinker().downcallHandle(LIBRARY.findOrThrow(name), signature);
        }
    }

    private long registrationsBefore;
    private long expectedViolations;

    @Override
    public void beforeEach(ExtensionContext context) {
        call(Control.RESET);
        set("seed", SEED);
        registrationsBefore = count("live_registrations");
        expectedViolations = 0;
    }

    @Override
    public void afterEach(ExtensionContext context) {
        assertThat(count("violations")).as("rules broken with -Dseed=" + SEED).isEqualTo(expectedViolations);
        assertThat(count("live_registrations")).as("registrations left").isEqualTo(registrationsBefore);
    }

    void imitate(Model model) {
        set("device", model == Model.ARIES ? GNI_DEVICE_ARIES() : GNI_DEVICE_GEMINI());
    }

    /** Turns on every fault that a transport must survive. */
    void injectFaults(int perThousand) {
        List.of("busy_rate", "error_rate", "overrun_rate", "early_rate").forEach(rate -> set(rate, perThousand));
    }

    void expectViolations(long count) {
        expectedViolations += count;
    }

    void set(String option, long value) {
        call(Control.SET, Arena.ofAuto().allocateFrom(option), value);
    }

    long count(String name) {
        return (long) call(Control.COUNT, Arena.ofAuto().allocateFrom(name));
    }

    static TransportProvider provider() {
        return new UgniProvider(CREDENTIALS);
    }

    private static Object call(MethodHandle function, Object... arguments) {
        try {
            return function.invokeWithArguments(arguments);
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }
}
