package dev.gatun.collectives.engine;

import dev.gatun.collectives.Collective;
import dev.gatun.collectives.messaging.Mailbox;
import dev.gatun.collectives.messaging.Pending;
import dev.gatun.collectives.schedule.Placement;
import dev.gatun.collectives.schedule.ScheduleEngine;
import dev.gatun.transport.Channel;
import dev.gatun.transport.Layer;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Chooses the algorithm of each call on one communicator, numbers the call, and gives it to an engine. */
@SuppressWarnings("EnumOrdinal") // Ordinals index arrays, and never outlive a job.
public final class Dispatcher implements Layer {
    private final Placement placement;
    private final ScheduleEngine schedules;
    private final @Nullable Engine sharedMemory;
    private final Agreement agreement;
    private final @Nullable Algorithm[] forced = new Algorithm[Collective.values().length];
    private Runnable whenClosed = () -> {};
    private long sequence;
    private long lastWord2;

    /** {@code sharedMemory} is null, on every rank, unless all of them share memory. */
    public Dispatcher(Mailbox mailbox, Placement placement, @Nullable Engine sharedMemory) {
        Channel channel = mailbox.channel();
        this.placement = placement;
        this.sharedMemory = sharedMemory;
        schedules = new ScheduleEngine(mailbox, placement);
        agreement = new Agreement(mailbox, schedules, sharedMemory);
        for (Collective collective : Collective.values()) {
            set(collective, channel.job().settings().get(CollectiveSettings.algorithmOf(collective)));
        }
        mailbox.setAbove(this);
    }

    /** Forces an algorithm by the name a user typed, or with "auto" returns to the table. */
    public void force(Collective collective, String typed) {
        String name = CollectiveSettings.algorithmOf(collective).parser().apply(typed);
        if (sharedMemory == null && name.equals(Algorithm.SHARED_MEMORY.toString())) {
            throw noSharedMemory();
        }
        set(collective, name);
    }

    private void set(Collective collective, String name) {
        forced[collective.ordinal()] =
                name.equals(CollectiveSettings.AUTO) ? null : Algorithm.valueOf(name.toUpperCase(Locale.ROOT));
    }

    public void forceAs(Dispatcher other) {
        System.arraycopy(other.forced, 0, forced, 0, forced.length);
    }

    /** {@return the forced algorithm, which is refused if it cannot run the call, or else the table's} */
    public Algorithm choose(Call call) {
        Algorithm algorithm = forced[call.collective.ordinal()];
        boolean shared = sharedMemory != null && sharedMemory.supports(call);
        if (algorithm == null) {
            return SelectionTable.choose(call, placement.size(), shared, placement.hasTwoLevels(call.isCommutative()));
        }
        if (algorithm == Algorithm.SHARED_MEMORY && !shared) {
            throw noSharedMemory();
        }
        if (!algorithm.keepsOrder() && !call.isCommutative()) {
            throw new IllegalArgumentException(call.collective + " by " + algorithm + " cannot keep rank order, which"
                    + " the non-commutative operator " + call.op + " needs; force another algorithm, or auto");
        }
        return algorithm;
    }

    private static IllegalArgumentException noSharedMemory() {
        return new IllegalArgumentException(
                "the algorithm shared_memory cannot run here: it needs few enough ranks, which all share"
                        + " memory, and elements that fit its slots; force another algorithm, or auto");
    }

    /** Starts a signed call. {@return null if it has finished already} */
    public @Nullable Pending start(Call call) {
        call.sequence = ++sequence;
        lastWord2 = call.word2;
        agreement.started(call);
        Engine direct = sharedMemory;
        return direct != null && call.algorithm == Algorithm.SHARED_MEMORY ? direct.start(call) : schedules.start(call);
    }

    public String lastAlgorithm() {
        return sequence == 0 ? "none" : Signature.algorithm(lastWord2).toString();
    }

    public ScheduleEngine schedules() {
        return schedules;
    }

    public Agreement agreement() {
        return agreement;
    }

    /** Sets what runs when the channel closes, which the job's close can make it do. */
    public void whenClosed(Runnable action) {
        whenClosed = action;
    }

    @Override
    public int advance() {
        return schedules.advance() + (sharedMemory == null ? 0 : sharedMemory.advance());
    }

    @Override
    public void onIdle() {
        agreement.onIdle();
        if (sharedMemory != null) {
            sharedMemory.onIdle();
        }
    }

    @Override
    public void onPeerLeft(int peer) {
        if (sharedMemory != null) {
            sharedMemory.onPeerLeft(peer);
        }
    }

    @Override
    public void onClose() {
        whenClosed.run();
        schedules.onClose();
        if (sharedMemory != null) {
            sharedMemory.onClose();
        }
    }
}
