/** Programs for {@code gatun run} that measure what a rank costs its host. */
@NullMarked
package dev.gatun.bench.cost;

import org.jspecify.annotations.NullMarked;
