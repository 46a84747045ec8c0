package dev.gatun.collectives.layout;

import dev.gatun.collectives.jit.Bits;
import dev.gatun.transport.Scattered;
import dev.gatun.transport.Span;
import java.lang.foreign.MemorySegment;

/** Shows {@code stored}, packed primitives in the other byte order, in the processor's order. */
public record SwappedBytes(Span stored, Primitive type) implements Scattered {
    /** A multiple of every primitive's size. */
    private static final int BLOCK_BYTES = 48 * 128;

    private static final ThreadLocal<MemorySegment> BLOCK =
            ThreadLocal.withInitial(() -> MemorySegment.ofArray(new byte[BLOCK_BYTES]));

    @Override
    public void read(long offset, MemorySegment target, long targetOffset, long length) {
        move(offset, target, targetOffset, length, false);
    }

    @Override
    public void write(long offset, MemorySegment source, long sourceOffset, long length) {
        move(offset, source, sourceOffset, length, true);
    }

    /** Works on whole primitives, so a write that cuts one reads its other bytes first. */
    private void move(long offset, MemorySegment other, long otherAt, long length, boolean writing) {
        MemorySegment block = BLOCK.get();
        for (long done = 0; done < length; ) {
            long skip = (offset + done) % type.bytes();
            long start = offset + done - skip;
            long wanted = Math.min(length - done, BLOCK_BYTES - skip);
            long whole = Math.ceilDiv(skip + wanted, type.bytes()) * type.bytes();
            if (!writing || whole != wanted) {
                stored.read(start, block, 0, whole);
                swap(block, whole);
            }
            if (writing) {
                MemorySegment.copy(other, otherAt + done, block, skip, wanted);
                swap(block, whole);
                stored.write(start, block, 0, whole);
            } else {
                MemorySegment.copy(block, skip, other, otherAt + done, wanted);
            }
            done += wanted;
        }
    }

    private void swap(MemorySegment block, long bytes) {
        for (long at = 0; at < bytes; at += type.bytes()) {
            reverse(block, at, type.valueBytes());
            if (type.isPair()) reverse(block, at + type.valueBytes(), type.indexBytes());
        }
    }

    private static void reverse(MemorySegment block, long at, int width) {
        Bits.set(block, at, width, Long.reverseBytes(Bits.get(block, at, width)) >> (Long.SIZE - width * Byte.SIZE));
    }

    @Override
    public void retain() {
        stored.retain();
    }

    @Override
    public void release() {
        stored.release();
    }
}
