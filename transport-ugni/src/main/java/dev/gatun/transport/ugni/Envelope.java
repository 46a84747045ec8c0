package dev.gatun.transport.ugni;

/** The head of a short message. SMSG delivers no length and promises no alignment, and the payload follows at once. */
final class Envelope {
    static final int WORD0 = 0;
    static final int WORD1 = 8;
    static final int WORD2 = 16;
    static final int KIND = 24;
    static final int LENGTH = 28;
    static final int BYTES = 32;

    private Envelope() {}
}
