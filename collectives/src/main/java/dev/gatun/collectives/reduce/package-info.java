/** Reduction kernels over packed data. {@link dev.gatun.collectives.reduce.Kernel} is the way in. */
@NullMarked
package dev.gatun.collectives.reduce;

import org.jspecify.annotations.NullMarked;
