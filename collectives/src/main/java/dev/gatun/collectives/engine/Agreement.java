package dev.gatun.collectives.engine;

import dev.gatun.collectives.messaging.Envelope;
import dev.gatun.collectives.messaging.Mailbox;
import dev.gatun.collectives.schedule.ScheduleEngine;
import dev.gatun.transport.Channel;
import dev.gatun.transport.GatunException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Finds the disagreements that an engine cannot, because it never receives from the rank that differs. Each fails the
 * job, so that every rank sees both sides' values.
 *
 * <p>Every algorithm connects all ranks, so where they disagree, either one sends a message that nobody asked for, or
 * ranks of both opinions wait. The first is checked against a ledger of recent and coming calls. For the second, a
 * rank that idles sends its signature round the ring of ranks, as far as the next one that waits in the same call.
 */
public final class Agreement implements Mailbox.Watcher {
    /** The kind of active message that carries a waiting rank's signature. */
    public static final int NOTICE = Mailbox.FIRST_FREE_KIND;

    private static final long FIRST_NOTICE_NANOS = Duration.ofMillis(20).toNanos();
    private static final long LONGEST_NOTICE_NANOS = Duration.ofSeconds(30).toNanos();
    private static final int LEDGER_CALLS = 64;

    // An entry of the ledger.
    private static final int SEQUENCE = 0;
    private static final int WORD1 = 1;
    private static final int WORD2 = 2;
    private static final int RANK = 3;
    private static final int ENTRY = 4;

    private final Mailbox mailbox;
    private final Channel channel;
    private final int rank;
    private final ScheduleEngine schedules;
    private final @Nullable Engine sharedMemory;
    private final long[] ledger = new long[LEDGER_CALLS * ENTRY];
    private final MemorySegment origin = MemorySegment.ofArray(new int[1]);

    private long latest;
    private long stuckSequence;
    private long noticeDue;
    private long noticeInterval;
    private @Nullable GatunException found;

    Agreement(Mailbox mailbox, ScheduleEngine schedules, @Nullable Engine sharedMemory) {
        this.mailbox = mailbox;
        this.schedules = schedules;
        this.sharedMemory = sharedMemory;
        channel = mailbox.channel();
        rank = channel.rank();
        mailbox.setWatcher(this);
        channel.setHandler(NOTICE, this::onNotice);
    }

    void started(Call call) {
        latest = call.sequence;
        record(call.sequence, rank, call.word1, call.word2);
    }

    private void record(long sequence, int caller, long word1, long word2) {
        int entry = compare(sequence, caller, word1, word2);
        ledger[entry + SEQUENCE] = sequence;
        ledger[entry + WORD1] = word1;
        ledger[entry + WORD2] = word2;
        ledger[entry + RANK] = caller;
    }

    /** Throws if the ledger holds another account of the call. {@return the call's place in the ledger} */
    private int compare(long sequence, int caller, long word1, long word2) {
        int entry = ((int) sequence & (LEDGER_CALLS - 1)) * ENTRY;
        if (ledger[entry + SEQUENCE] == sequence
                && (ledger[entry + WORD1] != word1 || ledger[entry + WORD2] != word2)) {
            throw contradicts(entry, caller, word1, word2);
        }
        return entry;
    }

    private GatunException contradicts(int entry, int caller, long word1, long word2) {
        return fail(Signature.mismatch(
                ledger[entry + SEQUENCE],
                Signature.called((int) ledger[entry + RANK], ledger[entry + WORD1], ledger[entry + WORD2]),
                Signature.called(caller, word1, word2)));
    }

    private void hear(long sequence, int peer, long word1, long word2) {
        if (sequence > latest && sequence - latest <= LEDGER_CALLS / 2) {
            record(sequence, peer, word1, word2);
        } else {
            compare(sequence, peer, word1, word2);
        }
    }

    private void compare(Call call, int peer, long word1, long word2) {
        if (call.word1 != word1 || call.word2 != word2) {
            throw fail(Signature.mismatch(call, rank, peer, word1, word2));
        }
    }

    @Override
    public void onUnexpected(int source, long tag, long word1, long word2) {
        if (!ScheduleEngine.isCollectiveTag(tag)) {
            return;
        }
        long sequence = ScheduleEngine.sequenceOf(tag);
        hear(sequence, source, word1, word2);
        if (sequence > latest
                || schedules.mayBeQueued(sequence)
                || channel.job().hasFailed()) {
            return;
        }
        Call call = schedules.running(sequence);
        Call oldest = oldestUnfinished();
        if (call == null && oldest != null && oldest.sequence == sequence) {
            call = oldest;
        }
        if (call == null) {
            throw fail(Signature.mismatch(
                    sequence,
                    Signature.called(source, word1, word2),
                    "rank " + rank + " made a call that has no use for its message"));
        }
        compare(call, source, word1, word2);
    }

    void onIdle() {
        Call call = oldestUnfinished();
        if (call == null) {
            return;
        }
        long now = System.nanoTime();
        if (call.sequence != stuckSequence) {
            stuckSequence = call.sequence;
            noticeInterval = FIRST_NOTICE_NANOS;
            noticeDue = now + noticeInterval;
        } else if (now - noticeDue >= 0) {
            noticeInterval = Math.min(2 * noticeInterval, LONGEST_NOTICE_NANOS);
            noticeDue = now + noticeInterval;
            checkUnexpected();
            passOn(rank, call.sequence, call.word1, call.word2);
        }
    }

    private void onNotice(
            int source, long sequence, long word1, long word2, MemorySegment payload, long offset, int length) {
        int waiter = payload.get(ValueLayout.JAVA_INT_UNALIGNED, offset);
        hear(sequence, waiter, word1, word2);
        Call call = oldestUnfinished();
        if (call != null && call.sequence == sequence) {
            compare(call, waiter, word1, word2);
        } else if (call == null || call.sequence > sequence) {
            passOn(waiter, sequence, word1, word2);
        }
    }

    /** A notice that finds no room is dropped; the rank that waits sends another. */
    private void passOn(int waiter, long sequence, long word1, long word2) {
        int next = rank;
        do {
            next = (next + 1) % channel.size();
        } while (next != waiter && next != rank && channel.hasLeft(next));
        if (next != waiter && next != rank) {
            origin.set(ValueLayout.JAVA_INT, 0, waiter);
            boolean _ = channel.trySend(next, NOTICE, sequence, word1, word2, origin, 0, Integer.BYTES);
        }
    }

    private void checkUnexpected() {
        if (mailbox.hasUnexpected()) {
            for (Envelope envelope : mailbox.unexpected()) {
                onUnexpected(envelope.source(), envelope.tag(), envelope.word1(), envelope.word2());
            }
        }
    }

    /** Takes a last look at what has arrived, before closing. {@return a disagreement that nothing has reported} */
    public @Nullable GatunException lastCheck() {
        if (latest == 0 || found != null) {
            return null;
        }
        try {
            channel.poll();
            checkUnexpected();
            return null;
        } catch (GatunException | IllegalStateException e) {
            // Closing reports neither that the job failed earlier, nor that the channel is closed or in use.
            return found;
        }
    }

    private @Nullable Call oldestUnfinished() {
        Call scheduled = schedules.oldestUnfinished();
        Call direct = sharedMemory == null ? null : sharedMemory.oldestUnfinished();
        return scheduled == null || (direct != null && direct.sequence < scheduled.sequence) ? direct : scheduled;
    }

    private GatunException fail(GatunException cause) {
        found = cause;
        channel.job().abort(cause);
        return cause;
    }
}
