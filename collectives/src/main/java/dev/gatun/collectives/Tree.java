package dev.gatun.collectives;

/**
 * The shape of a k-ary broadcast tree. Counting from the root, rank {@code r} has the children {@code r * degree + 1}
 * to {@code r * degree + degree}.
 *
 * @param degree the most children that a rank has; 1 makes a chain
 * @param reply whether each hop waits for an acknowledgement
 */
public record Tree(int degree, boolean reply) {
    /** Refuses a degree below 1. */
    public Tree {
        if (degree < 1) {
            throw new IllegalArgumentException("a tree's degree is 1 or more, not " + degree);
        }
    }
}
