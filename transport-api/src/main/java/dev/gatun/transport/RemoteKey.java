package dev.gatun.transport;

import java.util.ArrayList;
import java.util.List;

/**
 * What another rank of the same channel needs to reach a {@link Region}, whichever transport it uses. Immutable; send
 * it as {@link #toBytes}.
 */
public final class RemoteKey {
    record DeviceKey(String transport, long key0, long key1) {}

    private final int owner;
    private final long channelId;
    private final long regionId;
    private final long address;
    private final long size;
    private final boolean writable;
    private final DeviceKey[] deviceKeys;

    RemoteKey(
            int owner,
            long channelId,
            long regionId,
            long address,
            long size,
            boolean writable,
            List<DeviceKey> deviceKeys) {
        this.owner = owner;
        this.channelId = channelId;
        this.regionId = regionId;
        this.address = address;
        this.size = size;
        this.writable = writable;
        this.deviceKeys = deviceKeys.toArray(DeviceKey[]::new);
    }

    /**
     * Reads a key.
     *
     * @throws GatunException if the bytes did not come from {@link #toBytes}
     */
    public static RemoteKey fromBytes(byte[] bytes) {
        return Records.decode("remote key", bytes, in -> {
            int owner = in.readInt();
            long channelId = in.readLong();
            long regionId = in.readLong();
            long address = in.readLong();
            long size = in.readLong();
            boolean writable = in.readBoolean();
            List<DeviceKey> deviceKeys = new ArrayList<>();
            for (int count = in.readUnsignedByte(); count > 0; count--) {
                deviceKeys.add(new DeviceKey(in.readUTF().intern(), in.readLong(), in.readLong()));
            }
            return new RemoteKey(owner, channelId, regionId, address, size, writable, deviceKeys);
        });
    }

    /** {@return the key as a few dozen bytes} */
    public byte[] toBytes() {
        return Records.encode(out -> {
            out.writeInt(owner);
            out.writeLong(channelId);
            out.writeLong(regionId);
            out.writeLong(address);
            out.writeLong(size);
            out.writeBoolean(writable);
            out.writeByte(deviceKeys.length);
            for (DeviceKey key : deviceKeys) {
                out.writeUTF(key.transport);
                out.writeLong(key.key0);
                out.writeLong(key.key1);
            }
        });
    }

    /** {@return the rank that registered the region, numbered in its channel} */
    public int owner() {
        return owner;
    }

    /** {@return the number of bytes in the region} */
    public long size() {
        return size;
    }

    /** {@return the route to the owner, having checked that the key allows this access} */
    Route check(Route[] routes, long offset, long length, boolean writing) {
        if (owner < 0 || owner >= routes.length || routes[owner].channelId != channelId) {
            throw new IllegalArgumentException("the key belongs to another channel; register the memory on this one");
        }
        if (offset < 0 || length > size - offset) {
            throw new IndexOutOfBoundsException(
                    length + " bytes at offset " + offset + " do not fit rank " + owner + "'s region of " + size);
        }
        if (writing && !writable) {
            throw new IllegalArgumentException("rank " + owner + "'s region is read-only");
        }
        return routes[owner];
    }

    void checkAtomic(long offset) {
        if ((address + offset) % Long.BYTES != 0) {
            throw new IllegalArgumentException(
                    "an atomic needs an 8-byte-aligned address, and offset " + offset + " of this region is not one");
        }
    }

    void locate(String transport, long offset, RemoteMemory into) {
        for (DeviceKey key : deviceKeys) {
            if (key.transport.equals(transport)) {
                into.set(regionId, offset, address + offset, key.key0, key.key1);
                return;
            }
        }
        into.set(regionId, offset, 0, 0, 0);
    }
}
