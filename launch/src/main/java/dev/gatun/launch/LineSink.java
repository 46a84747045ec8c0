package dev.gatun.launch;

import java.io.IOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/** One of the launcher's two outputs, shared by all ranks so that no line holds the bytes of two. */
final class LineSink {
    private final OutputStream out;
    /** Shared by both outputs, which often lead to one pipe or terminal, where a long write is not atomic. */
    private final Object lock;

    private @Nullable Object ownerOfOpenLine;

    LineSink(OutputStream out, Object lock) {
        this.out = out;
        this.lock = lock;
    }

    void write(Object writer, byte[] bytes, int offset, int length) throws IOException {
        if (length == 0) {
            return;
        }
        synchronized (lock) {
            if (ownerOfOpenLine != null && !ownerOfOpenLine.equals(writer)) {
                out.write('\n');
            }
            out.write(bytes, offset, length);
            out.flush();
            ownerOfOpenLine = bytes[offset + length - 1] == '\n' ? null : writer;
        }
    }
}
