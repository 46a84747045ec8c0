package dev.gatun.collectives.schedule;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** The two levels of a hierarchical collective. Blocks are laid out host by host, so that a host's lie together. */
final class Hosts {
    /** The rank whose block lies at each position. */
    final int[] order;

    /** The ranks of this host. */
    final Group local;

    private final int[] hostOf;
    private final int[] positionOf;
    private final int[] firsts;
    private final int[] leaderRanks;
    private final Group leaders;
    private int replacedLeader;

    Hosts(int[] labels, int rank) {
        int size = labels.length;
        Map<Integer, Integer> numbers = new HashMap<>();
        hostOf = new int[size];
        for (int i = 0; i < size; i++) {
            Integer known = numbers.putIfAbsent(labels[i], numbers.size());
            hostOf[i] = known == null ? numbers.size() - 1 : known;
        }
        int count = numbers.size();
        firsts = new int[count + 1];
        for (int host : hostOf) {
            firsts[host + 1]++;
        }
        for (int host = 0; host < count; host++) {
            firsts[host + 1] += firsts[host];
        }
        order = new int[size];
        positionOf = new int[size];
        leaderRanks = new int[count];
        int[] next = firsts.clone();
        for (int i = 0; i < size; i++) {
            positionOf[i] = next[hostOf[i]]++;
            order[positionOf[i]] = i;
            leaderRanks[hostOf[i]] = order[firsts[hostOf[i]]];
        }
        int first = firsts[hostOf[rank]];
        int[] positions = new int[firsts[hostOf[rank] + 1] - first + 1];
        for (int i = 0; i < positions.length; i++) {
            positions[i] = first + i;
        }
        int here = positions.length - 1;
        local = new Group(here, positionOf[rank] - first, Arrays.copyOfRange(order, first, first + here), positions);
        leaders = new Group(count, hostOf[rank], leaderRanks, firsts);
    }

    int count() {
        return leaderRanks.length;
    }

    int hostOf(int rank) {
        return hostOf[rank];
    }

    /** {@return the member of {@link #local} that speaks for this host: the root if it is here, or else the first} */
    int localLeader(int root) {
        return hostOf[root] == leaders.self() ? positionOf[root] - firsts[hostOf[root]] : 0;
    }

    boolean isLeader(int root) {
        return local.self() == localLeader(root);
    }

    /** {@return one rank of each host, with the root among them} Valid until the next call. */
    Group leaders(int root) {
        leaderRanks[replacedLeader] = order[firsts[replacedLeader]];
        replacedLeader = hostOf[root];
        leaderRanks[replacedLeader] = root;
        return leaders;
    }
}
