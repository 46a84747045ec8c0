package dev.gatun.collectives;

import dev.gatun.transport.Channel;
import dev.gatun.transport.Exchange;
import dev.gatun.transport.GatunException;
import dev.gatun.transport.Job;
import dev.gatun.transport.Settings;
import io.netty.buffer.ByteBuf;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;

/**
 * A group of ranks that exchange {@linkplain PointToPoint tagged messages} and run collectives, which {@linkplain
 * DataMovement move data} or {@linkplain Reductions reduce it}.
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
public final class Communicator extends Reductions implements AutoCloseable {
    private final boolean ownsJob;

    private Communicator(Channel channel, boolean ownsJob) {
        super(channel);
        this.ownsJob = ownsJob;
        dispatcher.whenClosed(threadSplit::stop);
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
        Job.runThreads(ranks, job -> {
            Communicator world = open(job);
            body.run(world);
            // Not on an exception, which must fail the job before the others see this rank leave.
            world.close();
        });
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

    /**
     * Makes a communicator of the same ranks, with its own channel, so that its messages and collectives never meet
     * this one's and another thread can use it at the same time. Collective. It starts with this one's algorithms and
     * thread settings, and lasts until it or the job is closed.
     */
    public Communicator duplicate() {
        return split(0, 0);
    }

    /**
     * Divides the ranks into new communicators, on the terms of {@link #duplicate}. Collective.
     *
     * @param color ranks that give the same number get the same communicator
     * @param key orders the ranks in it; equal keys keep their present order
     */
    public Communicator split(int color, int key) {
        long[] choices = allgather((long) color << Integer.SIZE | Integer.toUnsignedLong(key));
        int[] members = IntStream.range(0, size())
                .filter(rank -> choices[rank] >> Integer.SIZE == color)
                .boxed()
                .sorted(Comparator.comparingInt(rank -> (int) choices[rank]))
                .mapToInt(Integer::intValue)
                .toArray();
        Exchange exchange = new MemberExchange(
                this, members, Arrays.stream(members).boxed().toList().indexOf(rank()));
        Channel opened =
                job().openChannel(Arrays.stream(members).map(channel::jobRank).toArray(), exchange);
        Communicator part = new Communicator(opened, false);
        part.forceAlgorithmsOf(this);
        part.threadSplit.inherit(threadSplit);
        return part;
    }

    /**
     * Forces one of {@link Collective#algorithms}, or with {@code "auto"} lets Gatun choose again. Every rank must do
     * the same. A call that the algorithm cannot run, such as one that needs rank order, is then refused.
     *
     * @throws IllegalArgumentException if there is no such algorithm here
     */
    public void setAlgorithm(Collective collective, String name) {
        arguments(collective).forget();
        dispatcher.force(collective, name);
    }

    /** For a communicator that has made no calls but allreduce. */
    void forceAlgorithmsOf(Communicator other) {
        arguments(Collective.ALLREDUCE).forget();
        dispatcher.forceAs(other.dispatcher);
    }

    /** {@return the name of the algorithm that the latest collective used, or "none" before the first} */
    public String lastAlgorithm() {
        return dispatcher.lastAlgorithm();
    }

    /**
     * Sets how many threads share a blocking allreduce, the caller among them. Collective. Each takes a slice of at
     * least 256 KiB on a communicator of its own, and is parked between calls. They inherit this thread's CPU affinity,
     * and a warning is logged if that leaves them too few.
     *
     * @param threads up to 64; 1 for no split; 0 for as many as this rank has CPUs
     * @return the number that the ranks agreed on: the smallest that any asked for
     */
    public int setAllreduceThreads(int threads) {
        return threadSplit.agree(this, threads);
    }

    /** In handoff mode every allreduce stays whole, and the threads are kept for later. Every rank must do the same. */
    public void setHandoff(boolean handoff) {
        channel.enter();
        threadSplit.setHandoff(handoff);
    }

    /**
     * Leaves, without waiting for the other ranks to do so. Operations that have not completed fail, here and on any
     * rank that depends on them.
     *
     * @throws GatunException if a message shows only now that the ranks disagreed on a collective
     */
    @Override
    public void close() {
        GatunException disagreement = dispatcher.agreement().lastCheck();
        if (ownsJob) {
            job().close();
        } else {
            try (channel) {
                threadSplit.close();
            } finally {
                dispatcher.schedules().free();
            }
        }
        if (disagreement != null) {
            throw disagreement.thrownHere();
        }
    }
}
