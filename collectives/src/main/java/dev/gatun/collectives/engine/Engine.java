package dev.gatun.collectives.engine;

import dev.gatun.collectives.messaging.Pending;
import dev.gatun.transport.Layer;
import org.jspecify.annotations.Nullable;

/**
 * Runs the collectives of one communicator, any number at once, and is advanced as a {@link Layer} whenever its
 * channel polls. Sequence numbers count the calls on all engines, so one engine may see gaps.
 */
public interface Engine extends Layer {
    /** {@return whether this engine can run a call} The answer may depend only on what its signature holds. */
    default boolean supports(Call call) {
        return true;
    }

    /**
     * Starts a call whose arguments have been checked, on a thread that has entered the channel. The descriptor is
     * the caller's again on return; see {@link Call#hold}.
     *
     * @return null if the call has finished already
     */
    @Nullable
    Pending start(Call call);

    /** {@return the oldest call that has not finished} Asked only by a rank that idles or hears of one that does. */
    @Nullable
    Call oldestUnfinished();
}
