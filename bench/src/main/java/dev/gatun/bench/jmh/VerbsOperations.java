package dev.gatun.bench.jmh;

import dev.gatun.transport.Channel;
import dev.gatun.transport.Job;
import dev.gatun.transport.RemoteKey;
import dev.gatun.transport.Settings;
import dev.gatun.transport.Span;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Eight-byte operations of one rank on itself over verbs, from posting to completion. Under {@code lab/verbs-null} the
 * device takes next to no time, which leaves the cost of the channel, the transport and their downcalls.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 4, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 300, timeUnit = TimeUnit.MILLISECONDS)
@Fork(value = 1, jvmArgsPrepend = "--enable-native-access=ALL-UNNAMED")
public class VerbsOperations {
    private static final int WINDOW = 64;
    private static final int KIND = 0;

    private Job job;
    private Channel channel;
    private MemorySegment word;
    private Span payload;
    private RemoteKey key;
    private int unreceived;

    @SuppressWarnings("UnnecessaryLambda") // Made once, so that waiting allocates nothing.
    private final BooleanSupplier received = () -> unreceived == 0;

    /** Joins a job of one rank. */
    @Setup
    public void open() {
        job = Job.join(Settings.fromEnvironment().with(Settings.TRANSPORT, "verbs"));
        channel = job.openChannel();
        channel.setHandler(KIND, (_, _, _, _, _, _, _) -> unreceived--);
        word = job.allocate(Long.BYTES);
        payload = Span.of(word);
        key = channel.register(job.allocate(Long.BYTES)).key();
    }

    /** Puts, and waits. */
    @Benchmark
    public void put() {
        channel.put(word, key, 0);
        channel.flush();
    }

    /** Gets, and waits. */
    @Benchmark
    public void get() {
        channel.get(word, key, 0);
        channel.flush();
    }

    /** Puts a window, and waits once. */
    @Benchmark
    @OperationsPerInvocation(WINDOW)
    public void putInWindow() {
        for (int i = 0; i < WINDOW; i++) {
            channel.put(word, key, 0);
        }
        channel.flush();
    }

    /** Adds, and waits. {@return the previous value} */
    @Benchmark
    public long fetchAdd() {
        return channel.fetchAdd(key, 0, 1);
    }

    /** Sends a message and receives it. */
    @Benchmark
    public void sendAndReceive() {
        unreceived++;
        channel.send(0, KIND, 0, 0, 0, payload);
        channel.await(received);
    }

    /** Leaves the job. */
    @TearDown
    public void close() {
        job.close();
    }
}
