package dev.gatun.transport.shm;

import dev.gatun.testkit.TransportContract;
import dev.gatun.transport.spi.TransportProvider;
import java.util.List;

class ShmContractTest extends TransportContract {
    @Override
    protected List<TransportProvider> providers() {
        return List.of(new ShmProvider());
    }
}
