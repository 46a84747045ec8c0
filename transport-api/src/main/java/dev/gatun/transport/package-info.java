/**
 * Byte transfer between the ranks of a job.
 *
 * <p>A rank joins a {@link dev.gatun.transport.Job}, which picks a transport for each peer and owns the memory that
 * devices can reach. It opens a {@link dev.gatun.transport.Channel}, through which it sends active messages and
 * puts, gets and updates the {@link dev.gatun.transport.Region}s that its peers have registered. Nothing moves in
 * the background: operations advance, and handlers run, while the channel's thread polls or waits.
 */
@NullMarked
package dev.gatun.transport;

import org.jspecify.annotations.NullMarked;
