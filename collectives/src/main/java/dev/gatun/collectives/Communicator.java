package dev.gatun.collectives;

import dev.gatun.collectives.messaging.Pending;
import dev.gatun.collectives.messaging.Receive;
import dev.gatun.transport.Channel;
import dev.gatun.transport.Job;
import dev.gatun.transport.Settings;
import dev.gatun.transport.Span;
import io.netty.buffer.ByteBuf;
import java.lang.foreign.MemorySegment;

/**
 * A group of ranks that exchange {@linkplain PointToPoint tagged messages} and run collectives.
 *
 * {@snippet :
 * try (Communicator world = Communicator.open()) {
 *     System.out.println("rank " + world.rank() + " of " + world.size());
 *     world.barrier();
 * }
 * }
 *
 * <p><b>Threads.</b> One thread uses a communicator at a time, and may hand it to another. Different communicators
 * share no lock and can be used at once. Operations advance while the thread that last used their communicator is
 * waiting in, or testing, any communicator of the job.
 *
 * <p><b>Failure.</b> If a rank dies, every call that waits throws {@link dev.gatun.transport.PeerFailedException}
 * naming it, and all that remains is to close. Interrupting a blocking call throws too, and fails the job unless the
 * call was a receive that nothing had matched.
 */
public final class Communicator extends PointToPoint implements AutoCloseable {
    private static final long BARRIER_TAG = -2;
    private static final Span NOTHING = new Span();

    private final boolean ownsJob;

    private Communicator(Channel channel, boolean ownsJob) {
        super(channel);
        this.ownsJob = ownsJob;
    }

    /**
     * Joins the job that this process was launched in; started alone, it is rank 0 of 1. Call it once.
     *
     * @return the communicator of all ranks, whose {@link #close} leaves the job
     */
    public static Communicator open() {
        return open(Settings.fromEnvironment());
    }

    /** As {@link #open()}, with settings from code. */
    public static Communicator open(Settings settings) {
        Job job = Job.join(settings);
        try {
            return new Communicator(job.openChannel(), true);
        } catch (RuntimeException e) {
            job.abort(e);
            job.close();
            throw e;
        }
    }

    /** {@return a communicator of all the ranks of a job, which must all call this} The caller still owns the job. */
    public static Communicator open(Job job) {
        return new Communicator(job.openChannel(), false);
    }

    /**
     * Runs a job whose ranks are threads of this JVM, for embedding and unit tests, and returns when all have ended.
     * If one throws, the others fail and the first exception is thrown here.
     */
    public static void runThreads(int ranks, Job.Body<Communicator> body) {
        Job.runThreads(ranks, job -> body.run(open(job)));
    }

    /** {@return the job, for its settings, transports and counters, and to open one-sided channels} */
    public Job job() {
        return channel.job();
    }

    /** {@return library memory, the fastest kind to send, receive and reduce} See {@link Job#allocate}. */
    public MemorySegment allocate(long bytes) {
        return job().allocate(bytes);
    }

    /** {@return an empty buffer over library memory, which its last release frees} */
    public ByteBuf allocateByteBuf(int capacity) {
        return job().allocateByteBuf(capacity);
    }

    /** Frees library memory before the job closes. See {@link Job#free}. */
    public void free(MemorySegment segment) {
        job().free(segment);
    }

    /** Returns once every rank has called it. */
    public void barrier() {
        channel.enter();
        for (long distance = 1; distance < size(); distance *= 2) {
            Pending send = mailbox.send(NOTHING, (int) ((rank() + distance) % size()), BARRIER_TAG, 0, 0);
            Receive receive = mailbox.receive(NOTHING, Math.floorMod(rank() - distance, size()), BARRIER_TAG);
            complete(send);
            complete(receive);
        }
    }

    /**
     * Leaves, without waiting for the other ranks to do so. Operations that have not completed fail, here and on any
     * rank that depends on them.
     */
    @Override
    public void close() {
        if (ownsJob) {
            job().close();
        } else {
            channel.close();
        }
    }
}
