package dev.gatun.bench.osu;

import java.util.List;
import java.util.Locale;

/** The benchmarks, with the facts that tell them apart. */
public enum Benchmark {
    OSU_LATENCY("MPI Latency Test", Family.LATENCY, "-T -b --touch"),
    OSU_BW("MPI Bandwidth Test", Family.BANDWIDTH, "-T -b -W"),
    OSU_BIBW("MPI Bi-Directional Bandwidth Test", Family.BANDWIDTH, "-T -b -W"),
    OSU_MBW_MR("MPI Multiple Bandwidth / Message Rate Test", Family.PAIRS, "-T -b -W -p -R"),
    OSU_GET_BW("MPI_Get Bandwidth Test", Family.ONE_SIDED, "-W -w -s"),
    OSU_PUT_BW("MPI_Put Bandwidth Test", Family.ONE_SIDED, "-W -w -s"),
    OSU_BARRIER("MPI Barrier Latency Test", Family.BARRIER, ""),
    OSU_BCAST("MPI Broadcast Latency Test", Family.COLLECTIVE, ""),
    OSU_REDUCE("MPI Reduce Latency Test", Family.COLLECTIVE, "-l"),
    OSU_ALLREDUCE("MPI Allreduce Latency Test", Family.COLLECTIVE, "-l --threads"),
    OSU_REDUCE_SCATTER("MPI Reduce_scatter Latency Test", Family.COLLECTIVE, "-l"),
    OSU_REDUCE_SCATTER_BLOCK("MPI Reduce_scatter_block Latency Test", Family.COLLECTIVE, "-l"),
    OSU_GATHER("MPI Gather Latency Test", Family.COLLECTIVE, ""),
    OSU_SCATTER("MPI Scatter Latency Test", Family.COLLECTIVE, ""),
    OSU_ALLGATHER("MPI Allgather Latency Test", Family.COLLECTIVE, ""),
    OSU_ALLTOALL("MPI All-to-All Personalized Exchange Latency Test", Family.COLLECTIVE, ""),
    OSU_IALLREDUCE("MPI Non-blocking Allreduce Latency Test", Family.COLLECTIVE, "-l --threads"),
    BCAST_TREE("Broadcast tree round trip", Family.TREE, "");

    private static final String TIMED = "-i -x -z --paths ";
    private static final String SIZED = TIMED + "-m --sizes -c -u --buffers --offsets ";

    final String title;
    final Family family;

    private final String ownFlags;

    Benchmark(String title, Family family, String ownFlags) {
        this.title = title;
        this.family = family;
        this.ownFlags = ownFlags;
    }

    /** Benchmarks that are timed and printed alike. */
    enum Family {
        LATENCY(SIZED),
        BANDWIDTH(SIZED),
        PAIRS(SIZED),
        ONE_SIDED(SIZED),
        BARRIER(TIMED + "-f --algorithm"),
        COLLECTIVE(SIZED + "-f --algorithm -T -M --touch"),
        TREE("-i --degree --reply");

        private final String flags;

        Family(String flags) {
            this.flags = flags;
        }

        boolean measuresBandwidth() {
            return this == BANDWIDTH || this == PAIRS || this == ONE_SIDED;
        }

        /** {@return whether each call is timed alone, with an untimed barrier after it} */
        boolean isCollective() {
            return this == BARRIER || this == COLLECTIVE;
        }

        boolean needsTwoRanks() {
            return this == LATENCY || this == BANDWIDTH || this == ONE_SIDED;
        }
    }

    /** {@return whether the results are a curve over message sizes} */
    public boolean hasSizes() {
        return takes("--sizes");
    }

    boolean takes(String flag) {
        return List.of((family.flags + " " + ownFlags).split(" ")).contains(flag);
    }

    /** {@return whether some buffer holds one message for every rank} */
    boolean hasBlockPerRank() {
        return this == OSU_GATHER || this == OSU_SCATTER || this == OSU_ALLGATHER || this == OSU_ALLTOALL;
    }

    Workload workload(Rank rank) {
        return switch (this) {
            case OSU_LATENCY -> new PingPong(rank);
            case OSU_BW, OSU_MBW_MR -> new Windows(rank, false);
            case OSU_BIBW -> new Windows(rank, true);
            case OSU_GET_BW -> new OneSided(rank, true);
            case OSU_PUT_BW -> new OneSided(rank, false);
            case OSU_IALLREDUCE -> new Overlap(rank);
            default -> new CollectiveCalls(rank);
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
