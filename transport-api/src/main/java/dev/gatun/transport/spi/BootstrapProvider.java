package dev.gatun.transport.spi;

import dev.gatun.transport.Settings;

/** The service that finds out how this process was launched. */
public interface BootstrapProvider {
    /**
     * Joins the job that this process belongs to. A process that no launcher started is a job of one rank.
     *
     * @throws dev.gatun.transport.GatunException if a launcher started it and the other ranks cannot be found
     */
    Bootstrap join(Settings settings);
}
