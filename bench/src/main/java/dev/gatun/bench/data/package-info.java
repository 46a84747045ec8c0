/** Memory and test data for benchmarks and checks. */
@NullMarked
package dev.gatun.bench.data;

import org.jspecify.annotations.NullMarked;
