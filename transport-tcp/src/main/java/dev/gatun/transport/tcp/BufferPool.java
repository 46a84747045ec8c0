package dev.gatun.transport.tcp;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.stream.Stream;

/** Native buffers that connections borrow only while a frame is part way, so that an idle one holds none. */
final class BufferPool {
    private static final int SMALLEST_BYTES = 1 << 10;
    private static final int KEPT_PER_SIZE = 4;

    /** The same bytes for {@code java.nio} and for copying. */
    static final class Block {
        final ByteBuffer buffer;
        final MemorySegment segment;

        private Block(int bytes) {
            buffer = ByteBuffer.allocateDirect(bytes);
            segment = MemorySegment.ofBuffer(buffer);
        }
    }

    private final List<ArrayDeque<Block>> idle = Stream.generate(ArrayDeque<Block>::new)
            .limit(sizeClass(Frame.HEADER_BYTES + Frame.MAX_PAYLOAD_BYTES) + 1)
            .toList();

    /** {@return a cleared block of at least {@code bytes}, which is at most one largest frame} */
    synchronized Block take(int bytes) {
        int sizeClass = sizeClass(bytes);
        Block block = idle.get(sizeClass).pollLast();
        return block != null ? block : new Block(Frame.HEADER_BYTES + (SMALLEST_BYTES << sizeClass));
    }

    synchronized void give(Block block) {
        ArrayDeque<Block> sameSize = idle.get(sizeClass(block.buffer.capacity()));
        if (sameSize.size() < KEPT_PER_SIZE) {
            block.buffer.clear();
            sameSize.addLast(block);
        }
    }

    /** Each size is a header more than a power of two, as most frames are. */
    private static int sizeClass(int bytes) {
        int units = Math.max(bytes - Frame.HEADER_BYTES - 1, 0) / SMALLEST_BYTES;
        return Integer.SIZE - Integer.numberOfLeadingZeros(units);
    }
}
