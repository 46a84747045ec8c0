package dev.gatun.launch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.Consumer;

/** Copies one output of one rank to a sink, a whole number of lines at a time and byte for byte. */
final class LineForwarder extends Thread {
    enum Mode {
        LINES,
        /** No other rank writes, so a prompt need not wait for the end of its line. */
        IMMEDIATE,
        /** Lines, less the JVM's warning about a module that the launcher asked for. No flag turns that off. */
        DIAGNOSTICS
    }

    /** A longer line is passed on in pieces. */
    private static final int MAX_LINE_BYTES = 16 << 20;

    private static final int MAX_PIPE_BYTES = 1 << 20;
    private static final String WARNING = "WARNING: Using incubator modules: jdk.incubator.vector\n";
    private static final Duration GLANCE = Duration.ofMillis(100);
    private static final int MAX_IDLE_GLANCES = 10;

    private final InputStream in;
    private final LineSink sink;
    private final Mode mode;
    private final Consumer<IOException> onWriteFailure;
    private final byte[] chunk = new byte[32 << 10];
    private byte[] held = new byte[0];
    private int heldBytes;
    private boolean expectsWarning;
    private volatile boolean reading;
    private volatile long readBytes;

    LineForwarder(InputStream in, LineSink sink, Mode mode, Consumer<IOException> onWriteFailure) {
        super("gatun-output");
        setDaemon(true);
        this.in = in;
        this.sink = sink;
        this.mode = mode;
        this.onWriteFailure = onWriteFailure;
        this.expectsWarning = mode == Mode.DIAGNOSTICS;
    }

    @Override
    public void run() {
        for (int count; (count = read()) >= 0; ) {
            accept(count);
        }
        flush();
    }

    /**
     * Waits until all that the ended rank wrote has been passed on, however slowly the sink takes it. A process that
     * the rank left behind may keep the pipe open, and is not waited for.
     */
    void finish() throws InterruptedException {
        long endOfRanksBytes = readBytes + MAX_PIPE_BYTES + 2L * chunk.length;
        for (int idle = 0; !join(GLANCE); idle += reading ? 1 : 0) {
            if (idle == MAX_IDLE_GLANCES || readBytes > endOfRanksBytes) {
                flush();
                return;
            }
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // only this thread writes it
    private int read() {
        reading = true;
        try {
            int count = in.read(chunk);
            readBytes += Math.max(count, 0);
            return count;
        } catch (IOException _) {
            return -1;
        } finally {
            reading = false;
        }
    }

    private synchronized void accept(int count) {
        if (heldBytes + count > held.length) {
            held = Arrays.copyOf(held, Math.max(2 * held.length, heldBytes + count));
        }
        System.arraycopy(chunk, 0, held, heldBytes, count);
        int before = heldBytes;
        heldBytes += count;
        int end = heldBytes;
        while (end > before && held[end - 1] != '\n') {
            end--;
        }
        if (end > before && mode != Mode.IMMEDIATE) {
            forward(end);
        } else if (mode == Mode.IMMEDIATE || heldBytes >= MAX_LINE_BYTES) {
            forward(heldBytes);
        }
    }

    private synchronized void flush() {
        forward(heldBytes);
    }

    private void forward(int end) {
        int warning = expectsWarning ? new String(held, 0, end, ISO_8859_1).indexOf(WARNING) : -1;
        try {
            int from = 0;
            if (warning >= 0) {
                expectsWarning = false;
                sink.write(this, held, 0, warning);
                from = warning + WARNING.length();
            }
            sink.write(this, held, from, end - from);
        } catch (IOException e) {
            onWriteFailure.accept(e);
        }
        System.arraycopy(held, end, held, 0, heldBytes - end);
        heldBytes -= end;
    }
}
