package dev.gatun.transport.spi;

import dev.gatun.transport.Settings;

/** The service through which a transport is found. Making one must load no native library. */
public interface TransportProvider {
    /** {@return the name users ask for, such as {@code shm}} */
    String name();

    /** {@return the order of preference, highest first: shm 100, ugni 60, verbs 50, tcp 10} */
    int priority();

    /** Looks for the library and the device. Throws nothing for their absence, logs nothing and keeps nothing open. */
    Probe probe(Settings settings);

    /** Opens the device that a usable {@link #probe} found. Called once per rank, and only if a peer needs it. */
    Device open(Member member);
}
