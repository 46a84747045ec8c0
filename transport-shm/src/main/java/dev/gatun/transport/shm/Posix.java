package dev.gatun.transport.shm;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.shm.bindings.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;

/** A libc function whose failure becomes an exception. Relinked here because jextract cannot capture errno. */
@SuppressWarnings("restricted")
final class Posix {
    static final int PAGE_BYTES = Libc.getpagesize();

    static final Posix MEMFD_CREATE =
            new Posix("memfd_create", Libc.memfd_create$address(), Libc.memfd_create$descriptor());
    static final Posix FTRUNCATE = new Posix("ftruncate", Libc.ftruncate$address(), Libc.ftruncate$descriptor());
    static final Posix FALLOCATE = new Posix("fallocate", Libc.fallocate$address(), Libc.fallocate$descriptor());
    static final Posix MMAP = new Posix("mmap", Libc.mmap$address(), Libc.mmap$descriptor());
    static final Posix OPEN =
            new Posix("open", Libc.open.address(), FunctionDescriptor.of(Libc.C_INT, Libc.C_POINTER, Libc.C_INT));

    private static final int LONGEST_MESSAGE = 256;

    private final String name;
    private final MethodHandle handle;

    private Posix(String name, MemorySegment address, FunctionDescriptor descriptor) {
        this.name = name;
        handle = Linker.nativeLinker().downcallHandle(address, descriptor, Linker.Option.captureCallState("errno"));
    }

    /**
     * Calls the function, again if a signal interrupts it.
     *
     * @param context what was being done, and the likely remedy
     * @return the result, or the address that it is
     */
    long call(String context, Object... arguments) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
            long errnoOffset = Linker.Option.captureStateLayout().byteOffset(PathElement.groupElement("errno"));
            while (true) {
                long result = invoke(state, arguments);
                if (result != -1) {
                    return result;
                }
                int errno = state.get(ValueLayout.JAVA_INT, errnoOffset);
                if (errno != Libc.EINTR()) {
                    String words =
                            Libc.strerror(errno).reinterpret(LONGEST_MESSAGE).getString(0);
                    throw new GatunException("shm: " + name + " failed (" + words + ") " + context);
                }
            }
        }
    }

    private long invoke(MemorySegment state, Object[] arguments) {
        Object[] all = new Object[arguments.length + 1];
        all[0] = state;
        System.arraycopy(arguments, 0, all, 1, arguments.length);
        try {
            Object result = handle.invokeWithArguments(all);
            return result instanceof MemorySegment pointer ? pointer.address() : ((Number) result).longValue();
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }
}
