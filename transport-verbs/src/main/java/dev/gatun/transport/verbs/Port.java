package dev.gatun.transport.verbs;

import java.util.List;

/**
 * An active port.
 *
 * @param mtu as the library codes it: 1 for 256 bytes, up to 5 for 4096
 * @param needsGlobalRoute whether packets carry GIDs, as they always do on RoCE
 * @param gids the first GID of each kind that it has, best first
 */
record Port(
        String device,
        int number,
        Capabilities capabilities,
        int lid,
        int mtu,
        long maxMessageBytes,
        int gigabits,
        boolean needsGlobalRoute,
        List<Gid> gids) {

    Gid bestGid() {
        return gids.getFirst();
    }

    boolean isInfiniBand() {
        return bestGid().kind() == Gid.Kind.INFINIBAND;
    }

    int mtuBytes() {
        return 128 << mtu;
    }

    @Override
    public String toString() {
        return device + ":" + number;
    }
}
