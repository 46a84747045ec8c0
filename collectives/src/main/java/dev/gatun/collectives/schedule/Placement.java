package dev.gatun.collectives.schedule;

/** Which ranks of a communicator share a host. All that depends on it is the same on every rank. */
public final class Placement {
    final Group everyone;

    private final Hosts hosts;
    private final Hosts runs;

    /** {@code hostOf} has equal numbers for the ranks of one host. */
    public Placement(int[] hostOf, int rank) {
        int size = hostOf.length;
        int[] identity = new int[size + 1];
        int[] runOf = new int[size];
        for (int i = 1; i < size; i++) {
            identity[i] = i;
            runOf[i] = hostOf[i] == hostOf[i - 1] ? runOf[i - 1] : i;
        }
        identity[size] = size;
        everyone = new Group(size, rank, identity, identity);
        hosts = new Hosts(hostOf, rank);
        runs = runOf[size - 1] == 0 || hosts.count() == size ? hosts : new Hosts(runOf, rank);
    }

    public int size() {
        return everyone.size();
    }

    public boolean isOneHost() {
        return hosts.count() == 1;
    }

    /** {@return whether working inside each host first saves any message between hosts} */
    public boolean hasTwoLevels(boolean commutative) {
        int count = hosts(commutative).count();
        return count > 1 && count < size();
    }

    /** To keep rank order, only ranks that share a host and follow each other may combine first. */
    Hosts hosts(boolean commutative) {
        return commutative ? hosts : runs;
    }
}
