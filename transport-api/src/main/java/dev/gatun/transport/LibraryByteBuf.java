package dev.gatun.transport;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.buffer.UnpooledDirectByteBuf;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A {@link ByteBuf} of fixed capacity over library memory, which its last release frees. */
final class LibraryByteBuf extends UnpooledDirectByteBuf {
    private final MemorySegment segment;
    private final Runnable free;

    LibraryByteBuf(MemorySegment segment, Runnable free) {
        super(UnpooledByteBufAllocator.DEFAULT, segment.asByteBuffer(), (int) segment.byteSize());
        this.segment = segment;
        this.free = free;
        clear();
    }

    /** {@return the library memory of a library buffer or of a view of one, or null for any other buffer} */
    static @Nullable MemorySegment segmentOf(ByteBuf buffer) {
        if (buffer instanceof LibraryByteBuf library) {
            return library.segment;
        }
        ByteBuf inner = buffer.unwrap();
        boolean isView = inner != null && segmentOf(inner) != null && buffer.nioBufferCount() == 1;
        return isView ? MemorySegment.ofBuffer(buffer.nioBuffer(0, buffer.capacity())) : null;
    }

    @Override
    public ByteBuf capacity(int newCapacity) {
        if (newCapacity != capacity()) {
            throw new UnsupportedOperationException("a library buffer cannot be resized; allocate another");
        }
        return this;
    }

    @Override
    protected void deallocate() {
        super.deallocate();
        free.run();
    }
}
