package dev.gatun.transport.spi;

import dev.gatun.transport.GatunException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;

/**
 * One put, get or atomic that keeps to the transport's {@link Limits}; never empty. From the moment {@link
 * Transport#tryPost} accepts it, the transport owns it and must end it exactly once, from that call or from {@link
 * Transport#poll}, in any order. The object is reused afterwards.
 */
public interface Transfer {
    /** The operation. Atomics act on 8 aligned bytes in native byte order and have no local memory. */
    enum Kind {
        /** Writes the remote bytes. */
        PUT,
        /** Reads the remote bytes. */
        GET,
        /** Adds the operand, wrapping on overflow. */
        FETCH_ADD,
        /** Stores the operand. */
        SWAP,
        /** Stores the operand if it finds the expected value. */
        COMPARE_SWAP;

        private static final VarHandle WORD = ValueLayout.JAVA_LONG.varHandle();

        /** Performs this atomic with the CPU. Returns the value that was there. */
        public long applyTo(MemorySegment memory, long offset, long operand, long expected) {
            return switch (this) {
                case FETCH_ADD -> (long) WORD.getAndAdd(memory, offset, operand);
                case SWAP -> (long) WORD.getAndSet(memory, offset, operand);
                case COMPARE_SWAP -> (long) WORD.compareAndExchange(memory, offset, expected, operand);
                case PUT, GET -> throw new IllegalStateException(this + " is not an atomic");
            };
        }
    }

    /** {@return the operation} */
    Kind kind();

    /** {@return the target, numbered in the channel} */
    int peer();

    /** {@return the number of bytes} */
    long length();

    /** {@return the segment that holds the local bytes of a put or get} */
    MemorySegment localSegment();

    /** {@return where in that segment they start} */
    long localOffset();

    /** {@return this transport's registration of the local bytes} Only for {@link Limits.Access#DEVICE}. */
    Registration localRegistration();

    /** {@return the address of the remote bytes in the peer's own address space} */
    long remoteAddress();

    /** {@return the peer's {@link Registration#key0}} */
    long remoteKey0();

    /** {@return the peer's {@link Registration#key1}} */
    long remoteKey1();

    /** {@return what an atomic adds or stores} */
    long operand();

    /** {@return what a compare-swap expects to find} */
    long expected();

    /**
     * Reports success: a get's bytes are here; a put's or an atomic's are at the target, and its CPU sees them once
     * it has received any message that we send from now on.
     *
     * @param previous what an atomic found; ignored otherwise
     */
    void complete(long previous);

    /** Reports that this transfer failed and that the device has let go of its memory. */
    void fail(GatunException cause);
}
