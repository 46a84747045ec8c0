/**
 * InfiniBand and RoCE through libibverbs.
 *
 * <p>{@code Ports} picks a port. A rank opens it once, as a {@code VerbsDevice}, whose {@code Switchboard} thread
 * answers connection requests and takes the device's events. Each channel has a {@code VerbsTransport}: one completion
 * queue, one shared receive queue, and one reliable queue pair for each peer it has used. Every call into the library
 * goes through {@code Verbs}, so that tests can put a stricter device there.
 */
@NullMarked
package dev.gatun.transport.verbs;

import org.jspecify.annotations.NullMarked;
