package dev.gatun.testkit;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.spi.GetAlignment;
import dev.gatun.transport.spi.Limits;
import dev.gatun.transport.spi.Registration;
import dev.gatun.transport.spi.Transfer;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;

/** One hostile transport's registrations, and the rules for touching them. Call it under the fabric's monitor. */
final class HostileMemory {
    private final HostileFabric fabric;
    private final Limits limits;
    private final Runnable onUse;
    private final Map<Long, Block> blocks = new HashMap<>();

    HostileMemory(HostileFabric fabric, Runnable onUse) {
        this.fabric = fabric;
        this.onUse = onUse;
        limits = fabric.rules.limits();
    }

    Registration register(MemorySegment memory) {
        fabric.require(limits.access() != Limits.Access.NONE, "memory was registered with a send-only transport");
        fabric.require(memory.isNative() && memory.byteSize() > 0, "heap memory, or none, was registered");
        fabric.require(memory.scope().isAlive(), "freed memory was registered");
        if (blocks.size() >= fabric.rules.registrationLimit()) {
            throw new GatunException("the device holds no more than " + blocks.size() + " registrations");
        }
        Block block = new Block(fabric.nextKey(), memory);
        blocks.put(block.key, block);
        return block;
    }

    int registrations() {
        return blocks.size();
    }

    /** Checks what a device checks when a transfer is posted. */
    void check(Transfer transfer) {
        fabric.require(limits.access() != Limits.Access.NONE, "a transfer was posted to a send-only transport");
        long length = transfer.length();
        if (isAtomic(transfer)) {
            fabric.require(limits.atomics() != Limits.Atomics.NONE, "an atomic was posted to a device that has none");
            fabric.require(
                    length == Long.BYTES && transfer.remoteAddress() % Long.BYTES == 0, "an atomic is misaligned");
            return;
        }
        fabric.require(length > 0 && length <= limits.maxTransferBytes(), "a transfer is empty or too long");
        if (transfer.kind() == Transfer.Kind.GET) {
            GetAlignment rule = limits.getAlignment();
            fabric.require(transfer.remoteAddress() % rule.remoteAddress() == 0, "a get's source is misaligned");
            fabric.require(length % rule.length() == 0, "a get's length is misaligned");
            fabric.require(localAddress(transfer) % rule.localAddress() == 0, "a get's destination is misaligned");
        }
        if (limits.access() == Limits.Access.DEVICE) {
            local(transfer);
        }
    }

    boolean knows(Transfer transfer) {
        Block block = blocks.get(transfer.remoteKey0());
        fabric.require(block == null || block.key1() == transfer.remoteKey1(), "the words of a key do not match");
        return block != null;
    }

    /** Moves a transfer's bytes between this memory and the target's. Returns what an atomic found. */
    long execute(Transfer transfer, HostileMemory target) {
        long length = transfer.length();
        Block block = target.blocks.get(transfer.remoteKey0());
        if (block == null) {
            throw fabric.violation("a transfer has no target");
        }
        MemorySegment remote = block.slice(transfer.remoteAddress(), length);
        if (isAtomic(transfer)) {
            return transfer.kind().applyTo(remote, 0, transfer.operand(), transfer.expected());
        }
        if (transfer.kind() == Transfer.Kind.PUT) {
            remote.copyFrom(local(transfer));
            fabric.count(0, length, 0);
        } else {
            local(transfer).copyFrom(remote);
            fabric.count(0, 0, length);
        }
        return 0;
    }

    private MemorySegment local(Transfer transfer) {
        if (limits.access() == Limits.Access.MAPPED) {
            return transfer.localSegment().asSlice(transfer.localOffset(), transfer.length());
        }
        Registration registration = transfer.localRegistration();
        if (registration instanceof Block block && blocks.get(block.key) == block) {
            return block.slice(localAddress(transfer), transfer.length());
        }
        throw fabric.violation("a transfer's local registration is closed, or another transport's");
    }

    private static long localAddress(Transfer transfer) {
        return transfer.localSegment().address() + transfer.localOffset();
    }

    private static boolean isAtomic(Transfer transfer) {
        return transfer.kind() != Transfer.Kind.PUT && transfer.kind() != Transfer.Kind.GET;
    }

    private final class Block implements Registration {
        private final long key;
        private final MemorySegment memory;

        Block(long key, MemorySegment memory) {
            this.key = key;
            this.memory = memory;
        }

        MemorySegment slice(long address, long length) {
            long offset = address - memory.address();
            fabric.require(offset >= 0 && length <= memory.byteSize() - offset, "a transfer leaves its registration");
            fabric.require(memory.scope().isAlive(), "memory was freed under the device");
            return memory.asSlice(offset, length);
        }

        @Override
        public long key0() {
            return key;
        }

        @Override
        public long key1() {
            return ~key;
        }

        @Override
        public void close() {
            synchronized (fabric) {
                onUse.run();
                fabric.require(blocks.remove(key) != null, "a registration was closed twice");
            }
        }
    }
}
