package dev.gatun.launch;

import dev.gatun.launch.join.Meeting;
import dev.gatun.transport.GatunException;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Bootstrap;
import java.net.InetSocketAddress;

/** Forms a job from processes or threads that some other service has started, such as the tasks of a Spark stage. */
public final class Rendezvous {
    private Rendezvous() {}

    /**
     * Joins a job, and returns once all its ranks have. Every rank passes the same address, size and secret, in any
     * order and from any thread. A JVM may belong to several jobs, at once or in turn.
     *
     * <p>Rank 0 relays news of deaths for the whole job. If it closes first, its JVM goes on doing so in the background,
     * and does not exit until the other ranks have closed or the job has failed.
     *
     * @param address a free port on rank 0's host, where it listens until all ranks have joined
     * @param secret at least 16 unguessable bytes, which are never sent; or none, for a loopback address, which then
     *     admits only this user's processes
     * @return the rank's link to the job, which the caller owns until it hands it to a {@code Communicator}
     * @throws GatunException if the ranks disagree, or some do not join within the {@code join-timeout} setting; the
     *     message names them
     */
    public static Bootstrap join(InetSocketAddress address, int rank, int size, byte[] secret, Settings settings) {
        if (address.getPort() == 0) {
            throw new GatunException("the rendezvous needs a port that all ranks know, not 0");
        }
        return new Meeting(rank, size, settings).at(address, secret, "");
    }
}
