package dev.gatun.transport.shm;

import dev.gatun.transport.GatunException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** How much memory the host has. */
final class HostMemory {
    /** Smaller requests are not worth reading a file for. */
    private static final long CHECKED_BYTES = 16 << 20;

    private HostMemory() {}

    static long totalBytes() {
        return read("MemTotal:") + read("SwapTotal:");
    }

    /** Refuses what the kernel would answer by killing a process. */
    static void requireAvailable(long bytes) {
        if (bytes < CHECKED_BYTES) {
            return;
        }
        long available = read("MemAvailable:") + read("SwapFree:");
        if (bytes > available) {
            throw new GatunException("shm: " + bytes + " bytes are needed and the host has " + available
                    + " free; use smaller buffers or fewer ranks per host");
        }
    }

    private static long read(String field) {
        try {
            for (String line : Files.readAllLines(Path.of("/proc/meminfo"))) {
                if (line.startsWith(field)) {
                    return 1024
                            * Long.parseLong(line.substring(field.length(), line.lastIndexOf(' '))
                                    .strip());
                }
            }
            throw new IOException("no " + field);
        } catch (IOException e) {
            throw new GatunException("shm: cannot read /proc/meminfo", e);
        }
    }
}
