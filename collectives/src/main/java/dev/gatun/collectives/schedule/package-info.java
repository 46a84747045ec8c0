/** The message-passing algorithms, written as schedules, and the one executor that runs them. */
@NullMarked
package dev.gatun.collectives.schedule;

import org.jspecify.annotations.NullMarked;
