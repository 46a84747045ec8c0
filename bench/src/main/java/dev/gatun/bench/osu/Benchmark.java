package dev.gatun.bench.osu;

import java.util.Locale;
import java.util.Set;

/** The benchmarks, with the facts that tell them apart. */
public enum Benchmark {
    OSU_LATENCY("MPI Latency Test", Family.LATENCY),
    OSU_BW("MPI Bandwidth Test", Family.BANDWIDTH),
    OSU_BIBW("MPI Bi-Directional Bandwidth Test", Family.BANDWIDTH),
    OSU_MBW_MR("MPI Multiple Bandwidth / Message Rate Test", Family.PAIRS),
    OSU_GET_BW("MPI_Get Bandwidth Test", Family.ONE_SIDED),
    OSU_PUT_BW("MPI_Put Bandwidth Test", Family.ONE_SIDED);

    final String title;
    final Family family;

    Benchmark(String title, Family family) {
        this.title = title;
        this.family = family;
    }

    /** Benchmarks that are timed and printed alike, and take the same flags. */
    enum Family {
        LATENCY("-T -b --touch"),
        BANDWIDTH("-T -b -W"),
        PAIRS("-T -b -W -p -R"),
        ONE_SIDED("-W -w -s");

        private static final String SIZED = "-m --sizes -c -u -z --buffers --offsets -i -x --paths ";

        private final String flags;

        Family(String flags) {
            this.flags = flags;
        }

        boolean takes(String flag) {
            return Set.of((SIZED + flags).split(" ")).contains(flag);
        }

        boolean measuresBandwidth() {
            return this == BANDWIDTH || this == PAIRS || this == ONE_SIDED;
        }

        boolean isCollective() {
            return this != LATENCY && !measuresBandwidth();
        }
    }

    Workload workload(Rank rank) {
        return switch (this) {
            case OSU_LATENCY -> new PingPong(rank);
            case OSU_BW, OSU_MBW_MR -> new Windows(rank, false);
            case OSU_BIBW -> new Windows(rank, true);
            case OSU_GET_BW -> new OneSided(rank, true);
            case OSU_PUT_BW -> new OneSided(rank, false);
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
