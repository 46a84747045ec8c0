/** Gives each variant of a hot loop a class of its own, so that the JIT compiles it as if no other existed. */
@NullMarked
package dev.gatun.collectives.jit;

import org.jspecify.annotations.NullMarked;
