/** JMH benchmarks of the hot paths, between two ranks that are threads of one JVM. */
@NullMarked
package dev.gatun.bench.jmh;

import org.jspecify.annotations.NullMarked;
