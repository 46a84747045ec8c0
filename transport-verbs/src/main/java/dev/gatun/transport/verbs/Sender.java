package dev.gatun.transport.verbs;

import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_SEND_INLINE;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_SEND_SIGNALED;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WR_ATOMIC_CMP_AND_SWP;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WR_ATOMIC_FETCH_AND_ADD;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WR_RDMA_READ;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WR_RDMA_WRITE;
import static dev.gatun.transport.verbs.bindings.verbs_h.IBV_WR_SEND;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.spi.Transfer;
import dev.gatun.transport.verbs.Buffers.Buffer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Posts one transport's messages and transfers, and retires them.
 *
 * <p>A device frees send slots only when a completion is polled, so a request is signalled at least every quarter of a
 * queue, and so is the last of any chain that holds a transfer or a buffer. A request is posted at once, with two
 * exceptions that share a doorbell: those made during a poll go at its end, and a small transfer that follows one in
 * flight waits for a full chain or the next poll.
 */
final class Sender {
    private static final int SMALL_TRANSFER_BYTES = 4096;
    private static final int BUFFERS_PER_BLOCK = 8;

    /** Beyond this, buffers are added only for a peer that holds none, so that no stalled peer stops another. */
    private static final int USUAL_BUFFERS = 32;

    private static final long ATOMIC_RESULT = 0;
    private static final long SWAP_GUESS = 8;

    private final Adapter adapter;
    private final Dialler dialler;
    private final Buffers buffers;
    private final int rank;
    private final SendChain chain;
    private final MemorySegment inlined;
    private final ArrayDeque<Buffer> free = new ArrayDeque<>();
    private final List<Connection> unflushed = new ArrayList<>();
    private int bufferCount;
    private int usualBuffers = USUAL_BUFFERS;
    private @Nullable Connection chained;
    private boolean chainHoldsSomething;
    private boolean holding;

    Sender(Adapter adapter, Dialler dialler, Buffers buffers, int rank, Arena arena) {
        this.adapter = adapter;
        this.dialler = dialler;
        this.buffers = buffers;
        this.rank = rank;
        chain = new SendChain(adapter.context, arena);
        inlined = arena.allocate((long) SendChain.CAPACITY * QueuePair.MAX_INLINE_BYTES, QueuePair.MAX_INLINE_BYTES);
    }

    boolean trySend(
            Connection to,
            int kind,
            long word0,
            long word1,
            long word2,
            MemorySegment payload,
            long offset,
            int length) {
        if (to.credits == 0 || !tryMessage(to, kind, word0, word1, word2, payload, offset, length)) {
            return false;
        }
        to.credits--;
        to.unflushed = to.inFlight();
        if (!to.listedAsUnflushed) {
            to.listedAsUnflushed = true;
            unflushed.add(to);
        }
        return true;
    }

    /** Tells the peer of its credits, if there are enough to be worth a message. A full queue is tried again later. */
    void returnCredits(Connection to, int window) {
        if (2 * to.owed >= window && !to.down) {
            tryMessage(to, Message.CREDITS_ONLY, 0, 0, 0, MemorySegment.NULL, 0, 0);
        }
    }

    private boolean tryMessage(
            Connection to,
            int kind,
            long word0,
            long word1,
            long word2,
            MemorySegment payload,
            long offset,
            int length) {
        int bytes = Message.HEADER_BYTES + length;
        boolean inline = bytes <= to.inlineBytes;
        if (to.isFull() || (!inline && !hasBufferFor(to))) {
            return false;
        }
        chainTo(to);
        MemorySegment memory = inline ? inlined : free.getLast().memory();
        long at = inline ? (long) chain.size() * QueuePair.MAX_INLINE_BYTES : 0;
        // First, because it may throw.
        MemorySegment.copy(payload, offset, memory, at + Message.HEADER_BYTES, length);
        memory.set(JAVA_INT, at + Message.RANK, rank);
        memory.set(JAVA_SHORT, at + Message.KIND, (short) kind);
        memory.set(JAVA_SHORT, at + Message.CREDITS, (short) to.owed);
        memory.set(JAVA_LONG, at + Message.WORD0, word0);
        memory.set(JAVA_LONG, at + Message.WORD1, word1);
        memory.set(JAVA_LONG, at + Message.WORD2, word2);
        to.owed = 0;
        int key = inline ? 0 : takeBuffer(to).localKey();
        add(to, IBV_WR_SEND(), inline ? IBV_SEND_INLINE() : 0, memory.address() + at, bytes, key);
        submitUnless(holding);
        return true;
    }

    boolean tryPost(Connection to, Transfer transfer) {
        Transfer.Kind kind = transfer.kind();
        boolean atomic = kind != Transfer.Kind.PUT && kind != Transfer.Kind.GET;
        if (to.isFull() || (atomic && !hasBufferFor(to))) {
            return false;
        }
        int length = (int) transfer.length();
        // Large transfers are signalled one by one, so that what waits for the first need not wait for the last.
        boolean mayWait = length <= SMALL_TRANSFER_BYTES && (holding || to.transfersInFlight > 0);
        if (atomic) {
            addAtomic(to, transfer, kind == Transfer.Kind.COMPARE_SWAP ? transfer.expected() : 0);
        } else {
            boolean put = kind == Transfer.Kind.PUT;
            chainTo(to);
            hold(to, transfer);
            add(
                    to,
                    put ? IBV_WR_RDMA_WRITE() : IBV_WR_RDMA_READ(),
                    put && length <= to.inlineBytes ? IBV_SEND_INLINE() : 0,
                    transfer.localSegment().address() + transfer.localOffset(),
                    length,
                    ((Adapter.MemoryRegion) transfer.localRegistration()).localKey);
            chain.setRemote(transfer.remoteAddress(), (int) transfer.remoteKey0());
        }
        submitUnless(mayWait);
        return true;
    }

    /** Verbs has no swap: it is a compare-swap, repeated with what was found until that is what was guessed. */
    private void addAtomic(Connection to, Transfer transfer, long expected) {
        boolean adding = transfer.kind() == Transfer.Kind.FETCH_ADD;
        chainTo(to);
        hold(to, transfer);
        Buffer result = takeBuffer(to);
        result.memory().set(JAVA_LONG, SWAP_GUESS, expected);
        int opcode = adding ? IBV_WR_ATOMIC_FETCH_AND_ADD() : IBV_WR_ATOMIC_CMP_AND_SWP();
        add(to, opcode, 0, result.memory().address() + ATOMIC_RESULT, Long.BYTES, result.localKey());
        chain.setAtomic(
                transfer.remoteAddress(),
                (int) transfer.remoteKey0(),
                adding ? transfer.operand() : expected,
                adding ? 0 : transfer.operand());
    }

    private boolean hasBufferFor(Connection to) {
        if (free.isEmpty() && (bufferCount < usualBuffers || to.buffersHeld == 0)) {
            try {
                free.addAll(buffers.add(BUFFERS_PER_BLOCK, 0));
                bufferCount += BUFFERS_PER_BLOCK;
            } catch (GatunException e) {
                // Short of locked memory, a peer that has buffers makes do with them.
                usualBuffers = bufferCount;
                if (to.buffersHeld == 0) {
                    dialler.fail(e);
                }
            }
        }
        return !free.isEmpty();
    }

    private Buffer takeBuffer(Connection to) {
        Buffer buffer = free.removeLast();
        to.buffers[to.slot(to.posted)] = buffer;
        to.buffersHeld++;
        chainHoldsSomething = true;
        return buffer;
    }

    private void hold(Connection to, Transfer transfer) {
        to.transfers[to.slot(to.posted)] = transfer;
        to.transfersInFlight++;
        chainHoldsSomething = true;
    }

    private void chainTo(Connection to) {
        if (chained != to) {
            submit();
            chained = to;
        }
    }

    private void add(Connection to, int opcode, int flags, long address, int length, int localKey) {
        boolean signalled = 4 * ++to.unsignalled >= to.depth;
        if (signalled) {
            to.unsignalled = 0;
        }
        chain.add(
                to.id(to.posted++), opcode, signalled ? flags | IBV_SEND_SIGNALED() : flags, address, length, localKey);
    }

    private void submitUnless(boolean mayWait) {
        if (!mayWait || chain.size() == SendChain.CAPACITY) {
            submit();
        }
    }

    /** While this is set, requests are chained instead of posted. */
    void setHolding(boolean holding) {
        this.holding = holding;
    }

    /** Posts what is chained. */
    void submit() {
        Connection to = chained;
        if (to == null || chain.size() == 0) {
            return;
        }
        if (chainHoldsSomething) {
            chainHoldsSomething = false;
            chain.signal();
            to.unsignalled = 0;
        }
        int result = chain.post(to.queuePair);
        if (result != 0) {
            to.failed = true;
            dialler.lose(to.peer, adapter.failed("ibv_post_send", result).getMessage() + "; see dmesg");
        }
    }

    /** {@return whether every message has arrived} If no completion would tell, an empty write is posted for one. */
    boolean isFlushed() {
        submit();
        for (int i = unflushed.size() - 1; i >= 0; i--) {
            Connection to = unflushed.get(i);
            if (to.unflushed == 0) {
                to.listedAsUnflushed = false;
                unflushed.set(i, unflushed.getLast());
                unflushed.removeLast();
            } else if (to.unflushed > to.inFlight() - to.unsignalled && !to.isFull() && !to.down) {
                chainTo(to);
                add(to, IBV_WR_RDMA_WRITE(), 0, 0, 0, 0);
                chain.setRemote(0, 0);
                chainHoldsSomething = true;
                submit();
            }
        }
        return unflushed.isEmpty();
    }

    /** Ends the requests before number {@code end}, which have all succeeded. */
    void retire(Connection to, int end) {
        while (end - to.retired > 0) {
            endOldest(to, null);
        }
    }

    /** Ends every request of a connection whose queue pair is gone. */
    void abandon(Connection to) {
        while (to.inFlight() > 0) {
            endOldest(to, to.peer.unreachable());
        }
    }

    /** {@return what kind of request one in flight is} */
    static String describe(Connection to, int number) {
        Transfer transfer = to.transfers[to.slot(number)];
        return transfer == null
                ? "a send"
                : switch (transfer.kind()) {
                    case PUT -> "an RDMA write";
                    case GET -> "an RDMA read";
                    case FETCH_ADD, SWAP, COMPARE_SWAP -> "an atomic";
                };
    }

    private void endOldest(Connection to, @Nullable GatunException failure) {
        int slot = to.slot(to.retired++);
        Transfer transfer = to.transfers[slot];
        Buffer buffer = to.buffers[slot];
        if (to.unflushed > 0) {
            to.unflushed--;
        }
        if (buffer != null) {
            to.buffers[slot] = null;
            to.buffersHeld--;
            free.addLast(buffer);
        }
        if (transfer == null) {
            return;
        }
        to.transfers[slot] = null;
        to.transfersInFlight--;
        if (failure != null) {
            transfer.fail(failure);
        } else if (buffer == null) {
            transfer.complete(0);
        } else {
            long found = buffer.memory().get(JAVA_LONG, ATOMIC_RESULT);
            if (transfer.kind() == Transfer.Kind.SWAP
                    && found != buffer.memory().get(JAVA_LONG, SWAP_GUESS)) {
                addAtomic(to, transfer, found);
                submit();
            } else {
                transfer.complete(found);
            }
        }
    }
}
