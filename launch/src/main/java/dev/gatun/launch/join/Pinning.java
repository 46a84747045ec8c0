package dev.gatun.launch.join;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.gatun.launch.libc.bindings.Libc;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** Binds one thread to its rank's share of the cores. The JIT's and the collector's threads stay free to run anywhere. */
final class Pinning {
    private static final int MASK_BYTES = 1024;

    private Pinning() {}

    /** Pins the calling thread if each rank can have a CPU of its own. */
    static void pinThisThread(int rank, int size) {
        // This count also honours a container's CPU quota.
        if (size == 1 || Runtime.getRuntime().availableProcessors() < size) {
            return;
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mask = arena.allocate(MASK_BYTES, Long.BYTES);
            if (Libc.sched_getaffinity(0, MASK_BYTES, mask) == 0) {
                BitSet share = share(BitSet.valueOf(mask.toArray(JAVA_BYTE)), Pinning::coreOf, rank, size);
                mask.copyFrom(MemorySegment.ofArray(Arrays.copyOf(share.toByteArray(), MASK_BYTES)));
                // A refusal, as in some sandboxes, leaves the thread to the scheduler, which is still correct.
                Libc.sched_setaffinity(0, MASK_BYTES, mask);
            }
        }
    }

    /** {@return the rank's part of {@code allowed}: whole cores if there are enough, or else hardware threads} */
    static BitSet share(BitSet allowed, IntFunction<String> coreOf, int rank, int size) {
        Map<String, List<Integer>> cores = new LinkedHashMap<>();
        for (int cpu = allowed.nextSetBit(0); cpu >= 0; cpu = allowed.nextSetBit(cpu + 1)) {
            cores.computeIfAbsent(coreOf.apply(cpu), _ -> new ArrayList<>()).add(cpu);
        }
        List<List<Integer>> units = new ArrayList<>(cores.values());
        if (units.size() < size) {
            units = units.stream().flatMap(List::stream).map(List::of).toList();
        }
        if (units.size() < size) {
            return allowed;
        }
        BitSet share = new BitSet();
        for (List<Integer> unit : units.subList(rank * units.size() / size, (rank + 1) * units.size() / size)) {
            unit.forEach(share::set);
        }
        return share;
    }

    private static String coreOf(int cpu) {
        try {
            return Files.readString(Path.of("/sys/devices/system/cpu/cpu" + cpu, "topology/thread_siblings_list"));
        } catch (IOException _) {
            return String.valueOf(cpu);
        }
    }
}
