/** Rings and a heap in anonymous shared memory, between the ranks of one host. */
@NullMarked
package dev.gatun.transport.shm;

import org.jspecify.annotations.NullMarked;
