package dev.gatun.collectives.host;

import dev.gatun.collectives.engine.Call;
import dev.gatun.collectives.engine.Engine;
import dev.gatun.collectives.messaging.Pending;
import dev.gatun.transport.Channel;
import dev.gatun.transport.GatunException;
import dev.gatun.transport.SharedMemory;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Runs a communicator's collectives on its ranks' {@link Board}, one after another. A small call is {@link Staged}. A
 * large one starts with a round in which the ranks find out whether it can be {@link Direct}.
 */
public final class HostEngine implements Engine {
    /** Every rank reads every board, so beyond this the logarithmic algorithms win. */
    private static final int MOST_RANKS = 64;

    /** Below this, one staged round is quicker than the two that a direct call takes. */
    private static final long SMALLEST_DIRECT_BYTES = 16 * 1024;

    /** A microsecond or two, in which most small calls finish and so are never queued. */
    private static final int EAGER_TRIES = 256;

    private enum Phase {
        LEND,
        AGREE,
        FINISH,
        STAGED
    }

    private final Channel channel;
    private final int ranks;
    private final SharedMemory shared;
    private final Board board;
    private final Staged staged;
    private final Direct direct;
    private final Freshness freshness = new Freshness();
    private final boolean crowded;
    private final ArrayDeque<Run> queue = new ArrayDeque<>();
    private final ArrayDeque<Run> pool = new ArrayDeque<>();

    // The state of the oldest call.
    private Phase phase = Phase.STAGED;
    private long longest;

    private HostEngine(Channel channel, SharedMemory shared) {
        this.channel = channel;
        this.shared = shared;
        ranks = channel.size();
        crowded = channel.job().isCrowded();
        board = new Board(channel, shared);
        staged = new Staged(board, shared, freshness, channel.rank(), ranks);
        direct = new Direct(board, shared, channel.rank(), ranks);
    }

    /** {@return the engine, on every rank, or null on every rank if they cannot use it} */
    public static @Nullable Engine open(Channel channel) {
        return channel.size() > MOST_RANKS
                ? null
                : channel.sharedMemory()
                        .map(shared -> new HostEngine(channel, shared))
                        .orElse(null);
    }

    @Override
    public boolean supports(Call call) {
        return Flow.of(call.collective) != null && Staged.fits(call, ranks);
    }

    @Override
    public @Nullable Pending start(Call call) {
        if (queue.isEmpty()) {
            try {
                Flow flow = flowOf(call);
                begin(call, flow);
                for (int tries = call.blocking && !crowded ? EAGER_TRIES : 1; tries > 0; tries--) {
                    if (step(call, flow)) {
                        return null;
                    }
                }
            } catch (RuntimeException | Error e) {
                // The call is half done, and the peers would wait for the rest.
                channel.job().abort(e);
                throw e;
            }
        }
        Run run = pool.isEmpty() ? new Run() : pool.removeLast();
        run.start(call);
        queue.addLast(run);
        return run;
    }

    private static Flow flowOf(Call call) {
        return Objects.requireNonNull(Flow.of(call.collective));
    }

    private void begin(Call call, Flow flow) {
        longest = flow.longest(call, ranks);
        if (longest >= SMALLEST_DIRECT_BYTES) {
            phase = Phase.LEND;
        } else {
            stage(call, flow);
        }
    }

    private void stage(Call call, Flow flow) {
        phase = Phase.STAGED;
        staged.begin(call, flow, longest);
    }

    /** {@return whether the call has finished} */
    private boolean step(Call call, Flow flow) {
        if (phase != Phase.STAGED) {
            return stepDirect(call, flow);
        }
        return staged.advance(call, flow);
    }

    private boolean stepDirect(Call call, Flow flow) {
        if (phase == Phase.LEND) {
            if (!board.hasRoom()) {
                return false;
            }
            direct.postAddresses(call, flow, !freshness.isFarAndFresh());
            phase = Phase.AGREE;
        }
        if (phase == Phase.AGREE) {
            if (!board.allPosted()) {
                return false;
            }
            Direct.Verdict verdict = direct.readAddresses(!freshness.isFarAndFresh());
            // Ranks that share cores gain more from few rounds than from keeping cache lines.
            if (verdict != Direct.Verdict.IMPOSSIBLE && !crowded) {
                direct.sample(call, flow, freshness);
            } else {
                freshness.forget();
            }
            if (verdict != Direct.Verdict.GO) {
                freshness.keepCached();
                shared.takeBack(true);
                stage(call, flow);
                return staged.advance(call, flow);
            }
            direct.move(call, flow);
            freshness.keepCached();
            board.post(call);
            phase = Phase.FINISH;
        }
        if (!board.allPosted()) {
            return false;
        }
        shared.takeBack(true);
        return true;
    }

    @Override
    public int advance() {
        Run run = queue.peekFirst();
        if (run == null) {
            return 0;
        }
        long roundBefore = board.round();
        int finished = 0;
        while (run != null && step(run.call, flowOf(run.call))) {
            queue.removeFirst().end(null);
            finished++;
            run = queue.peekFirst();
            if (run != null) {
                begin(run.call, flowOf(run.call));
            }
        }
        return finished + (board.round() == roundBefore ? 0 : 1);
    }

    @Override
    public @Nullable Call oldestUnfinished() {
        Run run = queue.peekFirst();
        return run == null ? null : run.call;
    }

    @Override
    public void onClose() {
        shared.takeBack(false);
        boolean idle = queue.isEmpty();
        while (!queue.isEmpty()) {
            queue.removeFirst().end(new GatunException("the communicator was closed before the collective completed"));
        }
        if (idle && !channel.job().hasFailed()) {
            try {
                board.checkArrived();
            } catch (GatunException disagreement) {
                channel.job().abort(disagreement);
                throw disagreement;
            }
        }
    }

    private final class Run extends Pending {
        final Call call = new Call();

        void start(Call started) {
            restart();
            call.hold(started);
        }

        void end(@Nullable GatunException failure) {
            call.release();
            finish(failure);
        }

        @Override
        public void recycle() {
            pool.addLast(this);
        }
    }
}
