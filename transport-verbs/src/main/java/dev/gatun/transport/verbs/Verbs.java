package dev.gatun.transport.verbs;

import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The calls into libibverbs, one for one. Handles are addresses, and arguments are the library's own structs. Calls
 * throw {@link CallFailed}, but for those of the data path, which return what the library does. Thread-safe.
 */
interface Verbs {
    /** {@return the names of the devices} */
    List<String> devices();

    /** Opens a device, with one protection domain. */
    Context open(String device);

    /** {@return how many bytes this process may lock, if there is a limit} */
    OptionalLong lockedMemoryLimit();

    record Mr(long handle, int localKey, int remoteKey) {}

    record Qp(long handle, int number) {}

    /** An asynchronous event, already acknowledged. The element is a handle, or a port in the low half. */
    record Event(int type, long element) {}

    /** An open device. */
    interface Context extends AutoCloseable {
        /** {@return false for iWARP and the like, whose queue pairs cannot be connected by hand} */
        boolean speaksInfiniBand();

        void queryDevice(MemorySegment attributes);

        void queryPort(int port, MemorySegment attributes);

        /** {@return false for a hole in the table} */
        boolean queryGid(int port, int index, MemorySegment entry);

        Mr registerMemory(long address, long bytes, int access);

        void deregisterMemory(long mr);

        long createChannel();

        void destroyChannel(long channel);

        long createCq(int entries, long channel);

        void destroyCq(long cq);

        long createSrq(MemorySegment attributes);

        void destroySrq(long srq);

        /** Leaves the capabilities that were granted in {@code attributes}. */
        Qp createQp(MemorySegment attributes);

        void modifyQp(long qp, MemorySegment attributes, int mask);

        void destroyQp(long qp);

        long createAh(MemorySegment attributes);

        void destroyAh(long ah);

        int postSend(long qp, long first, long badOut);

        int postReceive(long qp, long first, long badOut);

        int postSharedReceive(long srq, long first, long badOut);

        int pollCq(long cq, int entries, long completions);

        int requestNotification(long cq);

        /**
         * Waits until the channel has an event or, if {@code orDevice}, the device has.
         *
         * @param scratch {@value #SCRATCH_BYTES} bytes of the caller's
         * @return whether an event of the channel was taken and acknowledged
         */
        boolean awaitEvent(long channel, boolean orDevice, long nanos, MemorySegment scratch);

        int SCRATCH_BYTES = 48;

        /** {@return the device's next event, without waiting} */
        Optional<Event> nextEvent();

        String describeError(int errno);

        String describeStatus(int status);

        @Override
        void close();
    }
}
