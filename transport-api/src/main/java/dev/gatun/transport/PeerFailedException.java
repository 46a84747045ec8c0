package dev.gatun.transport;

/** Another rank died, gave up, or left while this one still needed it. */
public final class PeerFailedException extends GatunException {
    private static final long serialVersionUID = 1L;

    private final int rank;
    private final String reason;

    /**
     * Reports a lost rank.
     *
     * @param rank its rank in the whole job
     * @param reason continues the words "rank 3 ", such as "was killed by signal 9"
     */
    public PeerFailedException(int rank, String reason) {
        super("rank " + rank + " " + reason);
        this.rank = rank;
        this.reason = reason;
    }

    /** {@return the lost rank, numbered in the whole job} */
    public int rank() {
        return rank;
    }

    @Override
    public PeerFailedException thrownHere() {
        return new PeerFailedException(rank, reason);
    }
}
