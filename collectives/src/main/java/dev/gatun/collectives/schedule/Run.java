package dev.gatun.collectives.schedule;

import dev.gatun.collectives.engine.Call;
import dev.gatun.collectives.engine.Signature;
import dev.gatun.collectives.messaging.Mailbox;
import dev.gatun.collectives.messaging.Pending;
import dev.gatun.collectives.messaging.Receive;
import dev.gatun.transport.GatunException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The executor: one call on its way through its passes. It checks each message before any step uses it. */
final class Run extends Pending {
    final Call call = new Call();
    final Workspace workspace = new Workspace(call);

    private final Mailbox mailbox;
    private final ArrayDeque<Run> pool;
    private final Schedule steps = new Schedule();

    /** The sends and receives that have not been seen to end, and the step that started each. */
    private Pending[] messages = new Pending[4];

    private int[] messageSteps = new int[4];
    private int inFlight;

    private long passes;
    private long nextPass;
    private int step;

    Run(Mailbox mailbox, ArrayDeque<Run> pool) {
        this.mailbox = mailbox;
        this.pool = pool;
    }

    void prepare(Call started) {
        restart();
        call.hold(started);
    }

    void begin(Planner planner, MemorySegment scratch) {
        workspace.scratch = scratch;
        passes = planner.passes(call);
        nextPass = 0;
        step = 0;
        steps.clear();
    }

    boolean isThrough() {
        return step == steps.size() && nextPass == passes;
    }

    /** Takes steps until one has to wait. {@return how much happened} */
    int advance(Planner planner) {
        int work = 0;
        while (!isThrough()) {
            if (step == steps.size()) {
                planner.emit(call, nextPass++, steps);
                step = 0;
            }
            switch (steps.kind(step)) {
                case SEND, RECEIVE -> startMessage();
                case AWAIT -> {
                    work += collectMessages();
                    if (inFlight > 0) {
                        return work;
                    }
                }
                default -> workspace.perform(steps, step);
            }
            step++;
            work++;
        }
        return work;
    }

    private void startMessage() {
        var bytes = workspace.message(steps.address(step), steps.bytes(step));
        long tag = ScheduleEngine.tagOf(call.sequence);
        Pending message = steps.kind(step) == Schedule.Kind.SEND
                ? mailbox.send(bytes, steps.peer(step), tag, call.word1, call.word2)
                : mailbox.receive(bytes, steps.peer(step), tag);
        if (message == null) {
            return;
        }
        if (inFlight == messages.length) {
            messages = Arrays.copyOf(messages, 2 * inFlight);
            messageSteps = Arrays.copyOf(messageSteps, 2 * inFlight);
        }
        messages[inFlight] = message;
        messageSteps[inFlight++] = step;
    }

    private int collectMessages() {
        int before = inFlight;
        for (int i = inFlight - 1; i >= 0; i--) {
            Pending message = messages[i];
            if (message.getAsBoolean()) {
                check(message, messageSteps[i]);
                message.recycle();
                messages[i] = messages[--inFlight];
                messageSteps[i] = messageSteps[inFlight];
            }
        }
        return before - inFlight;
    }

    private void check(Pending message, int startedAt) {
        if (message instanceof Receive receive && receive.hasMatched()) {
            int rank = mailbox.channel().rank();
            if (receive.word1() != call.word1 || receive.word2() != call.word2) {
                throw Signature.mismatch(call, rank, receive.source(), receive.word1(), receive.word2());
            }
            if (receive.length() != steps.bytes(startedAt)) {
                throw Signature.lengthMismatch(call, rank, steps.bytes(startedAt), receive.source(), receive.length());
            }
        }
        GatunException failure = message.failure();
        if (failure != null) {
            throw failure;
        }
    }

    void end(@Nullable GatunException failure) {
        while (inFlight > 0) {
            messages[--inFlight].cancel();
        }
        call.release();
        workspace.forget();
        finish(failure);
    }

    @Override
    public void recycle() {
        pool.addLast(this);
    }
}
