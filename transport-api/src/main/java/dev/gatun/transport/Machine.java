package dev.gatun.transport;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;

/**
 * Where a rank runs.
 *
 * @param kernel equal for ranks that compete for the same CPUs
 * @param network equal, within a kernel, for ranks that share a loopback interface
 * @param cpus the mask of CPUs that the joining thread may use
 */
record Machine(String kernel, String network, BigInteger cpus) {
    private static final String MASK_LINE = "Cpus_allowed:";

    static Machine here() {
        try {
            String mask = Files.readAllLines(Path.of("/proc/thread-self/status")).stream()
                    .filter(line -> line.startsWith(MASK_LINE))
                    .findFirst()
                    .orElseThrow(IOException::new);
            return new Machine(
                    Files.readString(Path.of("/proc/sys/kernel/random/boot_id")),
                    Files.readSymbolicLink(Path.of("/proc/self/ns/net")).toString(),
                    new BigInteger(mask.substring(MASK_LINE.length()).strip().replace(",", ""), 16));
        } catch (IOException noProc) {
            int cpus = Runtime.getRuntime().availableProcessors();
            return new Machine(
                    UUID.randomUUID().toString(),
                    "",
                    BigInteger.ONE.shiftLeft(cpus).subtract(BigInteger.ONE));
        }
    }

    static Machine read(DataInputStream in) throws IOException {
        return new Machine(in.readUTF(), in.readUTF(), new BigInteger(Records.readBytes(in)));
    }

    void write(DataOutputStream out) throws IOException {
        out.writeUTF(kernel);
        out.writeUTF(network);
        Records.writeBytes(out, cpus.toByteArray());
    }

    boolean sharesLoopbackWith(Machine other) {
        return kernel.equals(other.kernel) && network.equals(other.network);
    }

    /** {@return whether the ranks under this kernel outnumber the CPUs they have between them} */
    boolean isCrowded(List<Machine> all) {
        List<Machine> neighbours =
                all.stream().filter(other -> other.kernel.equals(kernel)).toList();
        int cores = neighbours.stream()
                .map(Machine::cpus)
                .reduce(BigInteger.ZERO, BigInteger::or)
                .bitCount();
        // The JVM sees fewer processors than the mask holds when a cgroup's quota is the tighter limit.
        int quota = Runtime.getRuntime().availableProcessors();
        return neighbours.size() > (quota < cpus.bitCount() ? quota : cores);
    }
}
