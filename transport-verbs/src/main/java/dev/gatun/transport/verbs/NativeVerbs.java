package dev.gatun.transport.verbs;

import static dev.gatun.transport.verbs.bindings.verbs_h.ENOSYS;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_TRANSPORT_IB;
import static dev.gatun.transport.verbs.bindings.verbs_h.RLIMIT_MEMLOCK;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.verbs.bindings.ibv_device;
import dev.gatun.transport.verbs.bindings.libibverbs;
import dev.gatun.transport.verbs.bindings.rlimit;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/** The real library. */
@SuppressWarnings("restricted")
final class NativeVerbs implements Verbs {
    private static final String LIBRARY = "libibverbs.so.1";
    private static final String NEWEST_SYMBOL = "_ibv_query_gid_ex";

    private NativeVerbs() {}

    /** Loads the library, or throws a {@link GatunException} that says how to get it. */
    static Verbs load() {
        if (!Set.of("amd64", "aarch64").contains(System.getProperty("os.arch"))) {
            throw new GatunException(
                    "the bindings hold for Linux on x86-64 and AArch64, not for " + System.getProperty("os.arch"));
        }
        requireLibrary(LIBRARY);
        return new NativeVerbs();
    }

    /** Asks before the bindings do, because they would fail with an error in a class initialiser. */
    static void requireLibrary(String name) {
        SymbolLookup library;
        try {
            library = SymbolLookup.libraryLookup(name, Arena.global());
        } catch (IllegalArgumentException e) {
            throw new GatunException(
                    name + " is not installed; install rdma-core (Debian and Ubuntu: ibverbs-providers, RHEL:"
                            + " libibverbs), or add its directory to LD_LIBRARY_PATH",
                    e);
        }
        if (library.find(NEWEST_SYMBOL).isEmpty()) {
            throw new GatunException(
                    name + " is too old, as it lacks " + NEWEST_SYMBOL + "; install rdma-core 32 or later");
        }
    }

    @Override
    public List<String> devices() {
        try {
            return withDevices(devices -> List.copyOf(devices.keySet()));
        } catch (CallFailed e) {
            if (e.errno == ENOSYS()) {
                return List.of();
            }
            throw e;
        }
    }

    @Override
    public Context open(String name) {
        return withDevices(devices -> {
            MemorySegment device = devices.get(name);
            if (device == null) {
                throw new GatunException("the RDMA device " + name + " has gone; see ibv_devices");
            }
            MemorySegment context = callForPointer(
                    "ibv_open_device",
                    libibverbs.ibv_open_device$address(),
                    libibverbs.ibv_open_device$descriptor(),
                    device);
            try {
                return new NativeContext(context, ibv_device.transport_type(device) == IBV_TRANSPORT_IB());
            } catch (RuntimeException e) {
                libibverbs.ibv_close_device(context);
                throw e;
            }
        });
    }

    private static <T> T withDevices(Function<Map<String, MemorySegment>, T> action) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment count = arena.allocate(JAVA_INT);
            MemorySegment list = callForPointer(
                    "ibv_get_device_list",
                    libibverbs.ibv_get_device_list$address(),
                    libibverbs.ibv_get_device_list$descriptor(),
                    count);
            try {
                Map<String, MemorySegment> devices = new TreeMap<>();
                for (int i = 0; i < count.get(JAVA_INT, 0); i++) {
                    MemorySegment device = list.getAtIndex(libibverbs.C_POINTER, i);
                    devices.put(ibv_device.name(device).getString(0), device);
                }
                return action.apply(devices);
            } finally {
                libibverbs.ibv_free_device_list(list);
            }
        }
    }

    @Override
    public OptionalLong lockedMemoryLimit() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment limit = rlimit.allocate(arena);
            boolean limited = libibverbs.getrlimit(RLIMIT_MEMLOCK(), limit) == 0 && rlimit.rlim_cur(limit) >= 0;
            return limited ? OptionalLong.of(rlimit.rlim_cur(limit)) : OptionalLong.empty();
        }
    }

    /** Makes a call that returns NULL and sets errno, which the generated handles do not capture. */
    static MemorySegment callForPointer(
            String name, MemorySegment function, FunctionDescriptor type, Object... arguments) {
        StructLayout layout = Linker.Option.captureStateLayout();
        MethodHandle handle = Linker.nativeLinker().downcallHandle(type, Linker.Option.captureCallState("errno"));
        MemorySegment result;
        int errno;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(layout);
            List<Object> all = new ArrayList<>(List.of(function, state));
            Collections.addAll(all, arguments);
            result = (MemorySegment) handle.invokeWithArguments(all);
            errno = state.get(JAVA_INT, layout.byteOffset(MemoryLayout.PathElement.groupElement("errno")));
        } catch (Throwable e) {
            throw unexpected(e);
        }
        if (result.address() == 0) {
            throw new CallFailed(name, errno, describeError(errno));
        }
        return result;
    }

    static String describeError(int errno) {
        return libibverbs.strerror(errno).getString(0);
    }

    static RuntimeException unexpected(Throwable thrown) {
        if (thrown instanceof Error error) {
            throw error;
        }
        return thrown instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(thrown);
    }
}
