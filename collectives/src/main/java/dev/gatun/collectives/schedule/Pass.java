package dev.gatun.collectives.schedule;

/**
 * What the patterns write to: the schedule of one pass, where its blocks lie, and the steps that they have in common.
 * Peers are members of a group.
 */
final class Pass {
    final Cuts cuts;

    Schedule steps = new Schedule();

    /** Scratch holds the data being reduced and, this far beyond it, room for a peer's. */
    long spare;

    Pass(int ranks) {
        cuts = new Cuts(ranks);
    }

    void send(Group group, int peer, long from, long bytes) {
        steps.send(group.rank(peer), from, bytes);
    }

    void receive(Group group, int peer, long into, long bytes) {
        steps.receive(group.rank(peer), into, bytes);
    }

    void sendBlocks(Group group, int peer, int first, int members) {
        send(group, peer, cuts.start(group, first), cuts.bytes(group, first, members));
    }

    void receiveBlocks(Group group, int peer, int first, int members) {
        receive(group, peer, cuts.start(group, first), cuts.bytes(group, first, members));
    }

    /** Starts receiving a peer's version of a range, for {@link #merge}. */
    void receiveSpare(Group group, int peer, long at, long bytes) {
        receive(group, peer, at + spare, bytes);
    }

    /** Combines a peer's version of a range into ours, the lower member's on the left. */
    void merge(Group group, int peer, long at, long bytes) {
        steps.combine(at + spare, at, bytes, peer < group.self());
    }

    void receiveAndMerge(Group group, int peer, long at, long bytes) {
        receiveSpare(group, peer, at, bytes);
        await();
        merge(group, peer, at, bytes);
    }

    void await() {
        steps.await();
    }
}
