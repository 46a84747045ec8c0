package dev.gatun.transport;

import java.lang.foreign.MemorySegment;

/**
 * Bytes that are not one run of memory, such as a composite buffer or a strided array, numbered as if they were.
 * Gatun copies them piece by piece, in any order, on the thread that polls the channel.
 */
public interface Scattered {

    /** Copies {@code length} bytes, starting with byte {@code offset}, into {@code target}. */
    void read(long offset, MemorySegment target, long targetOffset, long length);

    /** Overwrites {@code length} bytes, starting with byte {@code offset}, from {@code source}. */
    void write(long offset, MemorySegment source, long sourceOffset, long length);

    /** Called when an operation starts to depend on these bytes. */
    default void retain() {}

    /** Called once for each {@link #retain}, when that operation has ended. */
    default void release() {}
}
