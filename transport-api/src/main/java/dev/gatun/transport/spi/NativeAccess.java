package dev.gatun.transport.spi;

import dev.gatun.transport.GatunException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Names the whole {@code --enable-native-access} flag that Gatun needs; the JVM names one module at a time. */
public final class NativeAccess {
    private static volatile boolean checked;

    private NativeAccess() {}

    /**
     * Logs a warning, once, if the flag leaves out any of Gatun. Call it before the first native call.
     *
     * @throws GatunException if the JVM refuses native calls for that reason
     */
    public static void check() {
        if (checked) {
            return;
        }
        Module own = NativeAccess.class.getModule();
        boolean wasEnabled = own.isNativeAccessEnabled();
        Set<String> names = new TreeSet<>();
        boolean complete = true;
        for (Module module : modulesWithBindings(own)) {
            names.add(module.isNamed() ? module.getName() : "ALL-UNNAMED");
            complete &= module.isNativeAccessEnabled();
        }
        if (!complete) {
            String remedy =
                    "Gatun calls native libraries; start java with --enable-native-access=" + String.join(",", names);
            callRestrictedMethod(remedy);
            // A JVM that warns then enables the module. One told --illegal-native-access=allow does neither.
            if (wasEnabled || own.isNativeAccessEnabled()) {
                System.getLogger("dev.gatun.transport").log(System.Logger.Level.WARNING, remedy);
            }
        }
        checked = true;
    }

    private static List<Module> modulesWithBindings(Module own) {
        List<Module> modules = new ArrayList<>(List.of(own));
        if (own.isNamed()) {
            for (Module module : own.getLayer().modules()) {
                if (module.getName().startsWith("dev.gatun.")
                        && module.getPackages().stream().anyMatch(name -> name.endsWith(".bindings"))) {
                    modules.add(module);
                }
            }
        }
        return modules;
    }

    @SuppressWarnings("restricted")
    private static void callRestrictedMethod(String remedy) {
        try {
            var _ = MemorySegment.NULL.reinterpret(0);
        } catch (IllegalCallerException denied) {
            throw new GatunException(remedy, denied);
        }
    }
}
