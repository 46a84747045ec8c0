/** The {@code gatun} command: parsing, launching and exit statuses. */
@NullMarked
package dev.gatun.bench;

import org.jspecify.annotations.NullMarked;
