package dev.gatun.transport.ugni;

import dev.gatun.transport.spi.GetAlignment;
import java.util.Locale;

/** A generation of Cray's network. */
enum Model {
    GEMINI,
    ARIES;

    /** Both read in 4-byte units; only Aries can write them to any local address. */
    GetAlignment getAlignment() {
        return new GetAlignment(4, 4, this == GEMINI ? 4 : 1);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
