package dev.gatun.collectives.schedule;

/**
 * Reductions in which members swap data with partners 1, 2, 4... places away.
 *
 * <p>The cube has a power of two of corners. Where there are more members, the first ones pair up: the even one hands
 * its data to the odd one, sits out, and is sent its result. Corners therefore stand for consecutive members, and any
 * pattern that goes from near partners to far ones keeps rank order.
 */
final class Hypercube {
    private final Pass pass;

    /** Corner {@code c} owns the addresses from {@code bounds[c]} up to {@code bounds[c + 1]}. */
    private final long[] bounds;

    Hypercube(Pass pass, int ranks) {
        this.pass = pass;
        bounds = new long[Integer.highestOneBit(ranks) + 1];
    }

    /** Partners swap and combine everything. Both put the lower one's data on the left, so they get the same bits. */
    void allreduceByDoubling(Group group, long at, long bytes) {
        if (pairUp(group, at, bytes)) {
            for (int distance = 1; distance < corners(group); distance *= 2) {
                int partner = partner(group, distance);
                pass.send(group, partner, at, bytes);
                pass.receiveAndMerge(group, partner, at, bytes);
            }
        }
        tellEvenMember(group, at, bytes);
    }

    /** Halves the range until each corner has reduced one part, then retraces the steps to share the parts. */
    void rabenseifner(Group group, long at, long bytes, long unit) {
        if (pairUp(group, at, bytes)) {
            int corners = corners(group);
            for (int corner = 0; corner <= corners; corner++) {
                bounds[corner] = at + Cuts.share(bytes / unit, corner, corners) * unit;
            }
            int first = halve(group, true);
            for (int parts = 1; parts < corners; parts *= 2) {
                int partner = partner(group, corners / (2 * parts));
                pass.receive(group, partner, bounds[first ^ parts], bytes(first ^ parts, parts));
                pass.send(group, partner, bounds[first], bytes(first, parts));
                pass.await();
                first &= ~parts;
            }
        }
        tellEvenMember(group, at, bytes);
    }

    /** Goes from far partners to near ones, which leaves each corner its own block but does not keep rank order. */
    void reduceScatterByHalving(Group group) {
        if (pairUpBlocks(group)) {
            halve(group, false);
        }
        giveEvenMemberItsBlock(group);
    }

    /** Goes from near partners to far ones, which leaves each corner the block of its mirror image; they then swap. */
    void reduceScatterByButterfly(Group group) {
        if (pairUpBlocks(group)) {
            int mirror = halve(group, true);
            int own = corner(group);
            if (mirror != own) {
                pass.receive(group, member(group, mirror), bounds[own], bytes(own, 1));
                pass.send(group, member(group, mirror), bounds[mirror], bytes(mirror, 1));
                pass.await();
            }
        }
        giveEvenMemberItsBlock(group);
    }

    /** Partners swap their own blocks, and those of all the corners that neither has yet heard from. */
    void reduceScatterByDoubling(Group group) {
        if (pairUpBlocks(group)) {
            int own = corner(group);
            for (int distance = 1; distance < corners(group); distance *= 2) {
                int partner = partner(group, distance);
                int below = own & -(2 * distance);
                int above = below + 2 * distance;
                swap(group, partner, own ^ distance, own, 1);
                swap(group, partner, 0, 0, below);
                swap(group, partner, above, above, corners(group) - above);
                pass.await();
                pass.merge(group, partner, bounds[own], bytes(own, 1));
                pass.merge(group, partner, bounds[0], bytes(0, below));
                pass.merge(group, partner, bounds[above], bytes(above, corners(group) - above));
            }
        }
        giveEvenMemberItsBlock(group);
    }

    /** {@return the one part that this corner has reduced in full} */
    private int halve(Group group, boolean nearFirst) {
        int corners = corners(group);
        int first = 0;
        for (int parts = corners / 2; parts > 0; parts /= 2) {
            int distance = nearFirst ? corners / (2 * parts) : parts;
            int partner = partner(group, distance);
            first += (corner(group) & distance) == 0 ? 0 : parts;
            swap(group, partner, first ^ parts, first, parts);
            pass.await();
            pass.merge(group, partner, bounds[first], bytes(first, parts));
        }
        return first;
    }

    private void swap(Group group, int partner, int given, int kept, int parts) {
        if (parts > 0) {
            pass.receiveSpare(group, partner, bounds[kept], bytes(kept, parts));
            pass.send(group, partner, bounds[given], bytes(given, parts));
        }
    }

    private long bytes(int first, int parts) {
        return bounds[first + parts] - bounds[first];
    }

    private boolean pairUpBlocks(Group group) {
        int corners = corners(group);
        for (int corner = 0; corner < corners; corner++) {
            bounds[corner] = pass.cuts.start(group, corner + Math.min(corner, pairs(group)));
        }
        bounds[corners] = bounds[0] + pass.cuts.bytes(group, 0, group.size());
        return pairUp(group, bounds[0], bytes(0, corners));
    }

    /** {@return whether this member is a corner} */
    private boolean pairUp(Group group, long at, long bytes) {
        int self = group.self();
        if (self >= 2 * pairs(group)) {
            return true;
        }
        if (self % 2 == 1) {
            pass.receiveAndMerge(group, self - 1, at, bytes);
            return true;
        }
        pass.send(group, self + 1, at, bytes);
        pass.await();
        return false;
    }

    private void giveEvenMemberItsBlock(Group group) {
        int even = group.self() & ~1;
        tellEvenMember(group, pass.cuts.start(group, even), pass.cuts.bytes(group, even, 1));
    }

    private void tellEvenMember(Group group, long at, long bytes) {
        int self = group.self();
        if (self < 2 * pairs(group)) {
            if (self % 2 == 1) {
                pass.send(group, self - 1, at, bytes);
            } else {
                pass.receive(group, self + 1, at, bytes);
            }
            pass.await();
        }
    }

    private static int corners(Group group) {
        return Integer.highestOneBit(group.size());
    }

    private static int pairs(Group group) {
        return group.size() - corners(group);
    }

    private static int corner(Group group) {
        return Math.max(group.self() / 2, group.self() - pairs(group));
    }

    private static int member(Group group, int corner) {
        return Math.min(2 * corner + 1, corner + pairs(group));
    }

    private static int partner(Group group, int distance) {
        return member(group, corner(group) ^ distance);
    }
}
