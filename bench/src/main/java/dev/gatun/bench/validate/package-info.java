/** The checks of {@code gatun validate}, and its reports. */
@NullMarked
package dev.gatun.bench.validate;

import org.jspecify.annotations.NullMarked;
