/** Ports of the OSU micro-benchmarks, as one rank runs them. */
@NullMarked
package dev.gatun.bench.osu;

import org.jspecify.annotations.NullMarked;
