package dev.gatun.bench.validate;

import dev.gatun.transport.Channel;
import dev.gatun.transport.RemoteKey;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** A one-sided channel on which every rank has opened its rig's two buffers. */
record Windows(Channel channel, List<RemoteKey> sources, List<RemoteKey> destinations) {
    /** Opens them; all ranks must call it, and the caller closes the channel. */
    static Windows open(Rig rig) {
        Channel channel = rig.world.job().openChannel();
        return new Windows(channel, share(channel, rig.source), share(channel, rig.destination));
    }

    private static List<RemoteKey> share(Channel channel, MemorySegment memory) {
        return channel.job().allgather(channel.register(memory).key().toBytes()).stream()
                .map(RemoteKey::fromBytes)
                .toList();
    }
}
