package dev.gatun.transport.ugni;

import static dev.gatun.transport.ugni.bindings.Gni.GNI_GetDeviceType;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_GetPtag;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_GetVersion;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_DEVICE_ARIES;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_DEVICE_GEMINI;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_RC_SUCCESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.gatun.transport.GatunException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** Loads libugni and makes the calls that need no handle. */
final class Library {
    private static final String SONAME = "libugni.so.0";
    private static final String CRAY_DIRECTORY = "/opt/cray/ugni/default/lib64/";
    private static final List<String> ENTRY_ACCESSORS =
            List.of("gni_cq_get_type", "gni_cq_get_inst_id", "gni_cq_get_msg_id", "gni_cq_overrun");

    private Library() {}

    /** The bindings ask for the library by its soname, which finds the copy loaded here wherever that came from. */
    static void load() {
        SymbolLookup library = open(SONAME)
                .or(() -> open(CRAY_DIRECTORY + SONAME))
                .orElseThrow(() -> new GatunException(SONAME + " cannot be loaded; it comes with Cray XC, XE and XK"
                        + " systems, where 'module load ugni' or LD_LIBRARY_PATH finds it"));
        for (String accessor : ENTRY_ACCESSORS) {
            if (library.find(accessor).isEmpty()) {
                throw new GatunException("this " + SONAME + " does not export " + accessor + "; use another transport");
            }
        }
    }

    private static Optional<SymbolLookup> open(String name) {
        try {
            return Optional.of(SymbolLookup.libraryLookup(name, Arena.global()));
        } catch (IllegalArgumentException notFound) {
            return Optional.empty();
        }
    }

    static Model model() {
        MemorySegment out = Arena.ofAuto().allocate(JAVA_INT);
        Codes.check(GNI_GetDeviceType(out), "GNI_GetDeviceType", "this host has no Cray network; use a compute node");
        int type = out.get(JAVA_INT, 0);
        if (type != GNI_DEVICE_ARIES() && type != GNI_DEVICE_GEMINI()) {
            throw new GatunException("the device is of type " + type + ", which is neither Aries nor Gemini");
        }
        return type == GNI_DEVICE_ARIES() ? Model.ARIES : Model.GEMINI;
    }

    static String version() {
        MemorySegment out = Arena.ofAuto().allocate(JAVA_INT);
        Codes.check(GNI_GetVersion(out), "GNI_GetVersion");
        return String.format("0x%08x", out.get(JAVA_INT, 0));
    }

    static OptionalInt tagOf(int device, int cookie) {
        MemorySegment out = Arena.ofAuto().allocate(JAVA_BYTE);
        return GNI_GetPtag(device, cookie, out) == GNI_RC_SUCCESS()
                ? OptionalInt.of(Byte.toUnsignedInt(out.get(JAVA_BYTE, 0)))
                : OptionalInt.empty();
    }
}
