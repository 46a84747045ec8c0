package dev.gatun.transport.verbs;

import dev.gatun.testkit.TransportContract;
import dev.gatun.transport.spi.TransportProvider;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;

class StrictContractTest {
    abstract static class Strict extends TransportContract {
        private final StrictFabric fabric;

        Strict(Model model) {
            fabric = new StrictFabric(model);
        }

        @Override
        protected List<TransportProvider> providers() {
            return List.of(fabric.provider());
        }

        @Override
        protected double workScale() {
            return 0.3;
        }

        @AfterEach
        void noRuleWasBroken() {
            fabric.verify();
        }
    }

    @Nested
    class InfiniBand extends Strict {
        InfiniBand() {
            super(Model.infiniBand());
        }
    }

    @Nested
    class MeagreRoce extends Strict {
        MeagreRoce() {
            super(Model.meagre());
        }
    }
}
