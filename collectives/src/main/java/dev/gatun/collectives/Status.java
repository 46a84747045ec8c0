package dev.gatun.collectives;

/**
 * Describes a message that was received or probed.
 *
 * @param source the rank that sent it
 * @param tag the tag it was sent with
 * @param bytes its length, which may be less than the receive buffer's
 */
public record Status(int source, int tag, long bytes) {
    /** What operations other than receives report. */
    public static final Status NONE = new Status(Communicator.ANY_SOURCE, Communicator.ANY_TAG, 0);

    /** {@return how many whole elements of {@code type} the message holds} */
    public long count(Datatype type) {
        return bytes == 0 ? 0 : bytes / type.size();
    }
}
