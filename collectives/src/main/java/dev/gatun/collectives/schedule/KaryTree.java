package dev.gatun.collectives.schedule;

import static dev.gatun.collectives.schedule.Schedule.SCRATCH;

import dev.gatun.collectives.Tree;

/** Patterns on a {@link Tree}. A reply is an empty message that goes back along a hop. */
final class KaryTree {
    private final Pass pass;

    KaryTree(Pass pass) {
        this.pass = pass;
    }

    /** A member replies at once if {@code promptly}, and otherwise when its children have. */
    void bcast(Group group, int root, Tree tree, long at, long bytes, boolean promptly) {
        boolean replies = tree.reply() && group.self() != root;
        if (group.self() != root) {
            pass.receive(group, parent(group, root, tree), at, bytes);
            pass.await();
        }
        if (replies && promptly) {
            pass.send(group, parent(group, root, tree), SCRATCH, 0);
        }
        int children = children(group, root, tree);
        for (int i = 0; i < children; i++) {
            pass.send(group, child(group, root, tree, i), at, bytes);
            pass.steps.throttle(i + 1);
        }
        for (int i = 0; tree.reply() && i < children; i++) {
            pass.receive(group, child(group, root, tree, i), SCRATCH, 0);
            pass.steps.throttle(i + 1);
        }
        pass.await();
        if (replies && !promptly) {
            pass.send(group, parent(group, root, tree), SCRATCH, 0);
        }
    }

    /** A subtree's members are not consecutive, so this does not keep rank order. */
    void reduce(Group group, int root, Tree tree, long at, long bytes) {
        for (int i = 0; i < children(group, root, tree); i++) {
            int child = child(group, root, tree, i);
            pass.receiveAndMerge(group, child, at, bytes);
            if (tree.reply()) {
                pass.send(group, child, SCRATCH, 0);
            }
        }
        if (group.self() != root) {
            pass.send(group, parent(group, root, tree), at, bytes);
            if (tree.reply()) {
                pass.receive(group, parent(group, root, tree), SCRATCH, 0);
            }
        }
        pass.await();
    }

    private static int place(Group group, int root) {
        return group.after(-root);
    }

    private static int parent(Group group, int root, Tree tree) {
        return ((place(group, root) - 1) / tree.degree() + root) % group.size();
    }

    private static int children(Group group, int root, Tree tree) {
        return Math.clamp(group.size() - 1 - (long) place(group, root) * tree.degree(), 0, tree.degree());
    }

    private static int child(Group group, int root, Tree tree, int index) {
        return (place(group, root) * tree.degree() + 1 + index + root) % group.size();
    }
}
