/** Where a datatype's bytes lie in memory, and how they move to and from their packed form. */
@NullMarked
package dev.gatun.collectives.layout;

import org.jspecify.annotations.NullMarked;
