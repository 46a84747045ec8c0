/** Tagged messages on a channel: matching, the eager and offered protocols, and flow control. */
@NullMarked
package dev.gatun.collectives.messaging;

import org.jspecify.annotations.NullMarked;
