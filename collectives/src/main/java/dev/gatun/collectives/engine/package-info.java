/** From a public collective call to the engine that runs it: checks, selection and agreement between ranks. */
@NullMarked
package dev.gatun.collectives.engine;

import org.jspecify.annotations.NullMarked;
