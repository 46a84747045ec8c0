package dev.gatun.transport.ugni;

import dev.gatun.transport.GatunException;
import java.util.BitSet;

/** Hands out the ids of communication domains, which must be unique on a node. Thread-safe. */
final class InstanceIds {
    /** With Cray's process ids, which have 15 bits, an id fits the 24 bits of an Aries event. */
    private static final int INDEX_BITS = 9;

    private static final int PER_PROCESS = 1 << INDEX_BITS;
    private static final BitSet USED = new BitSet();

    private InstanceIds() {}

    static synchronized int take() {
        int index = USED.nextClearBit(0);
        if (index == PER_PROCESS) {
            throw new GatunException("a process can have " + PER_PROCESS
                    + " channels over ugni at once; close the communicators that are no longer needed");
        }
        USED.set(index);
        return (int) ProcessHandle.current().pid() << INDEX_BITS | index;
    }

    static synchronized void give(int id) {
        USED.clear(id & (PER_PROCESS - 1));
    }
}
