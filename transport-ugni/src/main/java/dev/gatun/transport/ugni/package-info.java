/**
 * Cray Aries and Gemini through libugni: one communication domain per channel, short messages (SMSG) through mailboxes
 * made on first use, and puts, gets and atomics on the FMA and block transfer (BTE) engines.
 */
@NullMarked
package dev.gatun.transport.ugni;

import org.jspecify.annotations.NullMarked;
