package dev.gatun.transport.tcp;

import dev.gatun.testkit.TransportContract;
import dev.gatun.transport.spi.TransportProvider;
import java.util.List;

class TcpContractTest extends TransportContract {
    @Override
    protected List<TransportProvider> providers() {
        return List.of(new TcpProvider());
    }
}
