package dev.gatun.collectives.schedule;

/**
 * Patterns on a binomial tree whose every subtree is a run of consecutive members, whatever the root. So a reduction
 * keeps rank order, and a subtree's blocks travel as one message.
 *
 * <p>Aligned runs of 1, 2, 4... members merge in pairs. A run's head is the root if it is in the run, or else its first
 * member. With 6 members and root 3: 1 to 0, 2 to 3, 5 to 4; then 0 to 3; then 4 to 3.
 */
final class Binomial {
    private final Pass pass;

    Binomial(Pass pass) {
        this.pass = pass;
    }

    void reduce(Group group, int root, long at, long bytes) {
        int top = subtree(group, root);
        for (int run = 1; run < top; run *= 2) {
            if (sibling(group, run) < group.size()) {
                pass.receiveAndMerge(group, sibling(group, run), at, bytes);
            }
        }
        if (group.self() != root) {
            pass.send(group, head(group, root, 2 * top), at, bytes);
            pass.await();
        }
    }

    void bcast(Group group, int root, long at, long bytes) {
        int top = subtree(group, root);
        if (group.self() != root) {
            pass.receive(group, head(group, root, 2 * top), at, bytes);
            pass.await();
        }
        for (int run = top / 2; run > 0; run /= 2) {
            if (sibling(group, run) < group.size()) {
                pass.send(group, sibling(group, run), at, bytes);
            }
        }
        pass.await();
    }

    void gather(Group group, int root) {
        int top = subtree(group, root);
        for (int run = 1; run < top; run *= 2) {
            int child = sibling(group, run);
            if (child < group.size()) {
                pass.receiveBlocks(group, child, child, members(group, child, run));
            }
        }
        pass.await();
        if (group.self() != root) {
            pass.sendBlocks(group, head(group, root, 2 * top), group.self(), members(group, group.self(), top));
            pass.await();
        }
    }

    void scatter(Group group, int root) {
        int top = subtree(group, root);
        if (group.self() != root) {
            pass.receiveBlocks(group, head(group, root, 2 * top), group.self(), members(group, group.self(), top));
            pass.await();
        }
        for (int run = top / 2; run > 0; run /= 2) {
            int child = sibling(group, run);
            if (child < group.size()) {
                pass.sendBlocks(group, child, child, members(group, child, run));
            }
        }
        pass.await();
    }

    /** {@return the length of the longest run that this member heads} */
    private static int subtree(Group group, int root) {
        int run = 1;
        while (run < group.size() && head(group, root, 2 * run) == group.self()) {
            run *= 2;
        }
        return run;
    }

    private static int head(Group group, int root, int run) {
        int first = group.self() & -run;
        return (root & -run) == first ? root : first;
    }

    /** {@return the first member of the run that merges with this member's} */
    private static int sibling(Group group, int run) {
        return (group.self() & -run) ^ run;
    }

    private static int members(Group group, int first, int run) {
        return Math.min(run, group.size() - first);
    }
}
