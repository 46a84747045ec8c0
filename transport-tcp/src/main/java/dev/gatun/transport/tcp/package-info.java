/**
 * Messages over TCP. Each channel has one socket per peer, made on first use, and its own thread reads and writes it.
 *
 * <p>Two threads per rank do what must not wait for the application to poll. The {@link
 * dev.gatun.transport.tcp.Switchboard} makes, accepts and authenticates connections and notices cut links. The {@link
 * dev.gatun.transport.tcp.Caretaker} writes what a sender left queued, and takes in the last bytes of a peer that is
 * closing.
 */
@NullMarked
package dev.gatun.transport.tcp;

import org.jspecify.annotations.NullMarked;
