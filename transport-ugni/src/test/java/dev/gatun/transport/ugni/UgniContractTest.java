package dev.gatun.transport.ugni;

import dev.gatun.testkit.TransportContract;
import dev.gatun.transport.spi.TransportProvider;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The contract on both devices, with recoverable faults injected throughout. */
@Tag("lab")
class UgniContractTest {
    abstract static class OnStandIn extends TransportContract {
        @RegisterExtension
        final StandIn standIn = new StandIn();

        private final Model model;

        OnStandIn(Model model) {
            this.model = model;
        }

        @BeforeEach
        void chooseDevice() {
            standIn.imitate(model);
            standIn.injectFaults(20);
        }

        @Override
        protected List<TransportProvider> providers() {
            return List.of(StandIn.provider());
        }
    }

    @Nested
    class Aries extends OnStandIn {
        Aries() {
            super(Model.ARIES);
        }
    }

    @Nested
    class Gemini extends OnStandIn {
        Gemini() {
            super(Model.GEMINI);
        }
    }
}
