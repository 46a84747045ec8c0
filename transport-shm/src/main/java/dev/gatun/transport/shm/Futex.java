package dev.gatun.transport.shm;

import dev.gatun.transport.shm.bindings.Libc;
import dev.gatun.transport.shm.bindings.timespec;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** Sleeping on a word of shared memory, and waking the sleeper from another process. */
final class Futex {
    static final String ARCHITECTURES = "x86-64, aarch64, ppc64le or riscv64";

    private static final long NANOS_PER_SECOND = 1_000_000_000;

    /** The one number here that differs between architectures, so it cannot come from the generated bindings. */
    private static final long SYS_FUTEX =
            switch (System.getProperty("os.arch")) {
                case "amd64", "x86_64" -> 202;
                case "aarch64", "riscv64" -> 98;
                case "ppc64le" -> 221;
                default -> -1;
            };

    private static final class Syscall {
        static final MethodHandle HANDLE = Libc.syscall
                .makeInvoker(Libc.C_LONG, Libc.C_LONG, Libc.C_LONG, Libc.C_LONG)
                .handle();
    }

    private Futex() {}

    static boolean isSupported() {
        return SYS_FUTEX >= 0;
    }

    /** Sleeps while the word holds {@code expected}; every way of returning means "look again". */
    static void await(long address, int expected, long nanos, MemorySegment timeout) {
        timespec.tv_sec(timeout, nanos / NANOS_PER_SECOND);
        timespec.tv_nsec(timeout, nanos % NANOS_PER_SECOND);
        call(address, Libc.FUTEX_WAIT(), expected, timeout.address());
    }

    static void wake(long address) {
        call(address, Libc.FUTEX_WAKE(), 1, 0);
    }

    private static void call(long address, long operation, long value, long timeout) {
        try {
            long _ = (long) Syscall.HANDLE.invokeExact(SYS_FUTEX, address, operation, value, timeout);
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }
}
