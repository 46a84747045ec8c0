package dev.gatun.transport.shm;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Device;
import dev.gatun.transport.spi.Member;
import dev.gatun.transport.spi.Probe;
import dev.gatun.transport.spi.TransportProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/** Shared memory between the processes, or threads, of one user on one Linux host. */
public final class ShmProvider implements TransportProvider {

    @Override
    public String name() {
        return "shm";
    }

    @Override
    public int priority() {
        return 100;
    }

    @Override
    public Probe probe(Settings settings) {
        if (!System.getProperty("os.name").equals("Linux") || !Futex.isSupported()) {
            return new Probe.Unusable("it needs Linux on " + Futex.ARCHITECTURES);
        }
        try (MemoryFile file = MemoryFile.create("probe", Posix.PAGE_BYTES)) {
            MemoryFile.open(file.address()).close();
            Map<String, String> details = new LinkedHashMap<>();
            details.put("memory", "memfd, opened through /proc; /dev/shm is not used");
            details.put("single copy", "from and to library buffers; process_vm_readv is not used");
            return new Probe.Usable(domain(), ShmTransport.limitsFor(2), details);
        } catch (IOException e) {
            return new Probe.Unusable("cannot read " + e.getMessage() + "; mount /proc");
        } catch (GatunException e) {
            return new Probe.Unusable(String.valueOf(e.getMessage()));
        }
    }

    /** One process can open another's descriptors if they share a kernel, process ids and an identity. */
    private static String domain() throws IOException {
        Path self = Path.of("/proc/self");
        return String.join(
                " ",
                Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip(),
                Files.readSymbolicLink(self.resolve("ns/pid")).toString(),
                Files.readSymbolicLink(self.resolve("ns/user")).toString(),
                Files.readAttributes(self, "unix:uid,gid").toString());
    }

    @Override
    public Device open(Member member) {
        return new ShmDevice(member);
    }
}
