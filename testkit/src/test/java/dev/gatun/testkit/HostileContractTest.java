package dev.gatun.testkit;

import dev.gatun.transport.spi.TransportProvider;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;

class HostileContractTest {
    abstract static class Hostile extends TransportContract {
        private final HostileFabric fabric;

        Hostile(HostileRules rules) {
            fabric = new HostileFabric(rules);
        }

        @Override
        protected List<TransportProvider> providers() {
            return List.of(fabric);
        }

        @AfterEach
        void noRuleWasBroken() {
            fabric.verify();
        }
    }

    @Nested
    class Aries extends Hostile {
        Aries() {
            super(HostileRules.ARIES);
        }
    }

    @Nested
    class Gemini extends Hostile {
        Gemini() {
            super(HostileRules.GEMINI);
        }
    }

    @Nested
    class SendOnly extends Hostile {
        SendOnly() {
            super(HostileRules.SEND_ONLY);
        }
    }

    @Nested
    class Odd extends Hostile {
        Odd() {
            super(HostileRules.ODD);
        }
    }

    @Nested
    class Mapped extends Hostile {
        Mapped() {
            super(HostileRules.MAPPED);
        }
    }
}
