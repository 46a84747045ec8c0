package dev.gatun.testkit;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.transport.Job;
import dev.gatun.transport.Scattered;
import dev.gatun.transport.Span;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** Memory of one kind, which a test fills and reads without going through the code under test. */
final class TestMemory implements AutoCloseable {
    private static final int SLICE_START = 5;

    private final MemoryKind kind;
    private final int size;
    private MemorySegment segment = MemorySegment.NULL;
    private @Nullable ByteBuf buffer;
    private @Nullable Rotated rotated;

    TestMemory(Job job, MemoryKind kind, int size) {
        this.kind = kind;
        this.size = size;
        switch (kind) {
            case LIBRARY -> segment = job.allocate(size);
            case NATIVE -> segment = Arena.ofAuto().allocate(size, Long.BYTES);
            case BYTE_ARRAY -> segment = MemorySegment.ofArray(new byte[size]);
            case LONG_ARRAY ->
                segment = MemorySegment.ofArray(new long[size / Long.BYTES + 1]).asSlice(0, size);
            case SCATTERED -> rotated = new Rotated(size);
            case HEAP_BUFFER -> buffer = Unpooled.buffer(size);
            case DIRECT_BUFFER -> buffer = Unpooled.directBuffer(size);
            case COMPOSITE_BUFFER ->
                buffer = Unpooled.wrappedBuffer(
                        full(Unpooled.buffer(size / 3)),
                        full(Unpooled.directBuffer(1)),
                        full(job.allocateByteBuf(size - size / 3 - 1)));
            case POOLED_SLICE ->
                buffer = PooledByteBufAllocator.DEFAULT
                        .directBuffer(SLICE_START + size)
                        .slice(SLICE_START, size);
            case LIBRARY_BUFFER -> buffer = job.allocateByteBuf(size);
            case LIBRARY_SLICE ->
                buffer = job.allocateByteBuf(SLICE_START + size).slice(SLICE_START, size);
        }
    }

    private static ByteBuf full(ByteBuf buffer) {
        return buffer.writerIndex(buffer.capacity());
    }

    /** {@return bytes that depend on their position and on {@code seed}} */
    static byte[] pattern(long seed, int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }

    static MemorySegment fill(MemorySegment segment, long seed) {
        return segment.copyFrom(MemorySegment.ofArray(pattern(seed, (int) segment.byteSize())));
    }

    static void assertPattern(MemorySegment segment, long seed) {
        assertBytes("pattern " + seed, segment.toArray(JAVA_BYTE), pattern(seed, (int) segment.byteSize()));
    }

    static void assertBytes(String what, byte[] actual, byte[] expected) {
        assertThat(Arrays.mismatch(actual, expected))
                .as("%s: the first wrong byte of %d", what, expected.length)
                .isEqualTo(-1);
    }

    Span span(int offset, int length) {
        if (buffer != null) {
            return new Span().set(buffer, offset, length);
        }
        return rotated != null ? new Span().set(rotated, offset, length) : new Span().set(segment, offset, length);
    }

    Span span() {
        return span(0, size);
    }

    void write(byte[] bytes) {
        if (buffer != null) {
            buffer.setBytes(0, bytes);
        } else if (rotated != null) {
            rotated.write(0, MemorySegment.ofArray(bytes), 0, size);
        } else {
            segment.copyFrom(MemorySegment.ofArray(bytes));
        }
    }

    byte[] read() {
        byte[] bytes = new byte[size];
        if (buffer != null) {
            buffer.getBytes(0, bytes);
        } else if (rotated != null) {
            rotated.read(0, MemorySegment.ofArray(bytes), 0, size);
        } else {
            MemorySegment.ofArray(bytes).copyFrom(segment);
        }
        return bytes;
    }

    /** Checks that the channel has given back every reference it took. */
    @Override
    public void close() {
        if (buffer != null) {
            assertThat(buffer.refCnt()).as("references to %s", kind).isOne();
            buffer.release();
        } else if (rotated != null) {
            assertThat(rotated.references).as("references to %s", kind).isZero();
        }
    }

    @Override
    public String toString() {
        return kind.name();
    }

    /** Bytes whose first third is stored last. */
    private static final class Rotated implements Scattered {
        private final MemorySegment store;
        private final long split;
        private int references;

        Rotated(int size) {
            store = MemorySegment.ofArray(new byte[size]);
            split = size / 3;
        }

        @Override
        public void read(long offset, MemorySegment target, long targetOffset, long length) {
            long first = Math.clamp(split - offset, 0, length);
            target.asSlice(targetOffset).copyFrom(run(offset, first));
            target.asSlice(targetOffset + first).copyFrom(run(offset + first, length - first));
        }

        @Override
        public void write(long offset, MemorySegment source, long sourceOffset, long length) {
            long first = Math.clamp(split - offset, 0, length);
            run(offset, first).copyFrom(source.asSlice(sourceOffset, first));
            run(offset + first, length - first).copyFrom(source.asSlice(sourceOffset + first, length - first));
        }

        private MemorySegment run(long offset, long length) {
            return store.asSlice(Math.floorMod(offset - split, store.byteSize()), length);
        }

        @Override
        public void retain() {
            references++;
        }

        @Override
        public void release() {
            references--;
        }
    }
}
