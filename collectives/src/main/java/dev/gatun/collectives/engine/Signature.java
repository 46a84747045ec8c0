package dev.gatun.collectives.engine;

import dev.gatun.collectives.Collective;
import dev.gatun.collectives.Datatype;
import dev.gatun.collectives.Op;
import dev.gatun.collectives.Tree;
import dev.gatun.collectives.layout.Primitive;
import dev.gatun.transport.GatunException;

/**
 * Everything that the ranks of a collective must agree on, in two words. Layouts are not in it, only packed content.
 *
 * <pre>
 * word 1: | packed bytes: 48 | operator: 16 |
 * word 2: | shape: 37 | primitives in a user operator's element: 12 | primitive: 5 | algorithm: 5 | collective: 5 |
 * shape:  | degree: 16 | reply: 1 | root: 20 |, or a hash of the counts where all ranks have them
 * </pre>
 */
@SuppressWarnings("EnumOrdinal") // Ordinals index arrays, and never outlive a job.
public final class Signature {
    private static final int OP_BITS = 16;
    private static final int CODE_BITS = 5;
    private static final int ELEMENT_SHIFT = 3 * CODE_BITS;
    private static final int ELEMENT_BITS = 12;
    private static final int SHAPE_SHIFT = ELEMENT_SHIFT + ELEMENT_BITS;
    private static final int ROOT_BITS = 20;

    /** A prime, so that elements whose sizes differ by a power of two differ here too. */
    private static final int ELEMENT_MODULUS = 4093;

    private Signature() {}

    /** Sets a call's two words from its other fields, the type of its data and the hash of its shared counts. */
    public static void sign(Call call, Datatype type, long countsHash) {
        Op op = call.op;
        long element = op == null || op.function() == null
                ? 0
                : type.size() / type.primitive().size();
        Tree tree = call.tree;
        long shape = countsHash >>> SHAPE_SHIFT | call.root;
        if (tree != null) {
            shape |= (2L * tree.degree() + (tree.reply() ? 1 : 0)) << ROOT_BITS;
        }
        call.word1 = call.bytes << OP_BITS | (op == null ? 0 : op.signature());
        call.word2 = shape << SHAPE_SHIFT
                | (element % ELEMENT_MODULUS) << ELEMENT_SHIFT
                | (long) Primitive.codeIn(type.signature()) << (2 * CODE_BITS)
                | (long) call.algorithm.ordinal() << CODE_BITS
                | call.collective.ordinal();
    }

    /** {@return the error for a call on {@code rank} that {@code peer} made with another signature} */
    public static GatunException mismatch(Call call, int rank, int peer, long peerWord1, long peerWord2) {
        return mismatch(call.sequence, called(rank, call.word1, call.word2), called(peer, peerWord1, peerWord2));
    }

    /** {@return the error for two accounts of one call} */
    public static GatunException mismatch(long sequence, String one, String other) {
        return new GatunException("ranks disagree on collective call " + sequence + " of a communicator: " + one
                + ", but " + other + "; every rank must make the same calls in the same order, with matching"
                + " arguments");
    }

    /** {@return words such as "rank 1 called reduce(count 4, FLOAT32, SUM, root 0) by binomial"} */
    public static String called(int rank, long word1, long word2) {
        Collective collective = Collective.values()[field(word2, 0, CODE_BITS)];
        return "rank " + rank + " called " + collective + "(" + arguments(collective, word1, word2) + ") by "
                + algorithm(word2);
    }

    static Algorithm algorithm(long word2) {
        return Algorithm.values()[field(word2, CODE_BITS, CODE_BITS)];
    }

    /** {@return the error for a message whose length is not in the signature, and is not what was expected} */
    public static GatunException lengthMismatch(Call call, int rank, long expected, int peer, long sent) {
        return mismatch(
                call.sequence,
                called(rank, call.word1, call.word2) + " and expects " + length(call, expected) + " from rank " + peer,
                "rank " + peer + " sends " + length(call, sent));
    }

    private static String length(Call call, long bytes) {
        boolean request = call.collective == Collective.BCAST_REDUCE;
        return request ? "a request of " + bytes + " bytes" : "a message of " + count(bytes, call.word2);
    }

    private static String count(long bytes, long word2) {
        return "count " + bytes / primitive(word2).bytes();
    }

    private static String arguments(Collective collective, long word1, long word2) {
        String data = count(word1 >>> OP_BITS, word2) + ", " + primitive(word2);
        int element = field(word2, ELEMENT_SHIFT, ELEMENT_BITS);
        String op = (element > 1 ? " in elements of " + element : "") + ", " + Op.describe(field(word1, 0, OP_BITS));
        long shape = word2 >>> SHAPE_SHIFT;
        long degree = shape >>> (ROOT_BITS + 1);
        String root = ", root " + field(shape, 0, ROOT_BITS)
                + (degree == 0 ? "" : ", degree " + degree + ", reply " + field(shape, ROOT_BITS, 1));
        String counts = ", counts with hash " + Long.toHexString(shape);
        return switch (collective) {
            case BARRIER -> "";
            case BCAST, GATHER, SCATTER -> data + root;
            case BCAST_REDUCE, REDUCE -> data + op + root;
            case ALLREDUCE, REDUCE_SCATTER_BLOCK, SCAN, EXSCAN -> data + op;
            case REDUCE_SCATTER -> "total " + data + op + counts;
            case ALLGATHER, ALLTOALL -> data;
            case ALLGATHERV -> "total " + data + counts;
            case GATHERV, SCATTERV -> primitive(word2) + root;
            case ALLTOALLV -> primitive(word2).toString();
        };
    }

    private static Primitive primitive(long word2) {
        return Primitive.values()[field(word2, 2 * CODE_BITS, CODE_BITS)];
    }

    private static int field(long word, int shift, int bits) {
        return (int) (word >>> shift) & ((1 << bits) - 1);
    }
}
