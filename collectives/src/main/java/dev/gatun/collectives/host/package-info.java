/** Collectives between ranks that all share memory, with no messages: the algorithm {@code shared_memory}. */
@NullMarked
package dev.gatun.collectives.host;

import org.jspecify.annotations.NullMarked;
