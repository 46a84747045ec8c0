package dev.gatun.transport;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;

/**
 * The channel's own messages. Ids name an entry of the receiver's {@link OperationTable}, except "reply", which names
 * one of the sender's and is 0 if no answer is wanted.
 *
 * <pre>
 *   kind      word 0   word 1   word 2   payload
 *   OFFER     the user's three words     ticket; DETAIL is the user's kind, ID the offer
 *   PUSH      id       offset   reply    ticket: put these bytes into my operation "reply", DETAIL bytes in
 *   PULL      id       offset   reply    ticket: get these bytes from me
 *   WRITE     id       offset   reply    the bytes
 *   ATOMIC    id       offset   reply    kind, operand, expected
 *   DONE      id       failed   value    the reason for a failure, in UTF-8
 *   LANDED    id       offset   length
 *   HEADSTART length   offset   total    bytes of the offer just before; none if a length says they are in the area
 *   ADVICE    whether to send a headstart from library memory
 *   GOODBYE
 * </pre>
 */
final class Wire {
    static final int OFFER = Channel.KINDS;
    static final int PUSH = OFFER + 1;
    static final int PULL = OFFER + 2;
    static final int WRITE = OFFER + 3;
    static final int ATOMIC = OFFER + 4;
    static final int DONE = OFFER + 5;
    static final int GOODBYE = OFFER + 6;
    static final int LANDED = OFFER + 7;
    static final int HEADSTART = OFFER + 8;
    static final int ADVICE = OFFER + 9;

    /** Added to the kind in an OFFER whose bytes follow it. */
    static final int WITH_HEADSTART = 1 << 8;

    // The fields of a ticket, which describes some of the sender's memory.
    static final int LENGTH = 0;
    static final int ADDRESS = 1;
    static final int KEY0 = 2;
    static final int KEY1 = 3;
    static final int DETAIL = 4;
    static final int ID = 5;

    /** In place of ID in a PUSH: this request ends the offer. In a PULL: the bytes were staged. */
    static final int FLAG = 5;

    static final int TICKET_BYTES = 6 * Long.BYTES;

    static final int ATOMIC_KIND = 0;
    static final int OPERAND = 1;
    static final int EXPECTED = 2;
    static final int ATOMIC_BYTES = 3 * Long.BYTES;

    private Wire() {}

    static long get(MemorySegment payload, long offset, int field) {
        return payload.get(JAVA_LONG_UNALIGNED, offset + (long) field * Long.BYTES);
    }

    static void set(MemorySegment payload, int field, long value) {
        payload.set(JAVA_LONG_UNALIGNED, (long) field * Long.BYTES, value);
    }
}
