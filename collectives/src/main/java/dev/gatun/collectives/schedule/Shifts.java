package dev.gatun.collectives.schedule;

import static dev.gatun.collectives.schedule.Schedule.SCRATCH;

/** Patterns in which every member sends the same distance along the ring of members, for any number of them. */
final class Shifts {
    static final int NOBODY = -1;

    private final Pass pass;

    Shifts(Pass pass) {
        this.pass = pass;
    }

    /** After the round at distance d, a member has heard, at first or second hand, from the 2d - 1 before it. */
    void disseminate(Group group) {
        for (int distance = 1; distance < group.size(); distance *= 2) {
            pass.send(group, group.after(distance), SCRATCH, 0);
            pass.receive(group, group.after(-distance), SCRATCH, 0);
            pass.await();
        }
    }

    /** Each block goes once round the ring, gaining each member's part, and ends at its owner. Not in rank order. */
    void reduceScatterByRing(Group group) {
        for (int step = 1; step < group.size(); step++) {
            int block = group.after(-step - 1);
            pass.sendBlocks(group, group.after(1), group.after(-step), 1);
            pass.receiveAndMerge(
                    group, group.after(-1), pass.cuts.start(group, block), pass.cuts.bytes(group, block, 1));
        }
    }

    /** Each block goes once round the ring. {@code full} has them all already, and is sent nothing. */
    void allgatherByRing(Group group, int full) {
        for (int step = 0; step < group.size() - 1; step++) {
            if (group.self() != full) {
                pass.receiveBlocks(group, group.after(-1), group.after(-step - 1), 1);
            }
            if (group.after(1) != full) {
                pass.sendBlocks(group, group.after(1), group.after(-step), 1);
            }
            pass.await();
        }
    }

    /** Each round doubles the run of blocks that a member has. A run that wraps goes in two parts, so none rotates. */
    void allgatherByBruck(Group group) {
        int size = group.size();
        int self = group.self();
        for (int distance = 1; distance < size; distance *= 2) {
            int blocks = Math.min(distance, size - distance);
            int from = group.after(distance);
            pass.receiveBlocks(group, from, from, Math.min(blocks, size - from));
            if (from + blocks > size) {
                pass.receiveBlocks(group, from, 0, from + blocks - size);
            }
            pass.sendBlocks(group, group.after(-distance), self, Math.min(blocks, size - self));
            if (self + blocks > size) {
                pass.sendBlocks(group, group.after(-distance), 0, self + blocks - size);
            }
            pass.await();
        }
    }

    /**
     * After the round at distance d, a member has combined the 2d members that end with itself.
     *
     * @return where the result lies
     */
    long scan(Group group, long at, long bytes, boolean exclusive) {
        int self = group.self();
        long lower = at + 2 * pass.spare;
        for (int distance = 1; distance < group.size(); distance *= 2) {
            if (self + distance < group.size()) {
                pass.send(group, self + distance, at, bytes);
            }
            if (self < distance) {
                continue;
            }
            pass.receiveAndMerge(group, self - distance, at, bytes);
            if (exclusive && distance == 1) {
                pass.steps.copy(at + pass.spare, lower, bytes);
            } else if (exclusive) {
                pass.steps.combine(at + pass.spare, lower, bytes, true);
            }
        }
        pass.await();
        return exclusive ? lower : at;
    }
}
