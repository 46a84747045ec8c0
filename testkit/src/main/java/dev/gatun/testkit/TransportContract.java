package dev.gatun.testkit;

import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.TransportProvider;
import java.util.List;

/**
 * What every transport must do, seen through a channel whose ranks are threads. Sizes follow from the limits that the
 * transport advertises.
 *
 * {@snippet :
 * class TcpContractTest extends TransportContract {
 *     protected List<TransportProvider> providers() {
 *         return List.of(new TcpProvider());
 *     }
 * }
 * }
 */
public abstract class TransportContract
        implements MessageContract,
                TransferContract,
                AtomicContract,
                KeyContract,
                LifetimeContract,
                DepartureContract,
                ThreadingContract {
    /** For a transport's test class, which JUnit makes anew for each test. */
    protected TransportContract() {}

    /** {@return the transport under test, which all ranks of a job share} Called at least once for each test. */
    protected abstract List<TransportProvider> providers();

    /** {@return the settings of every job} */
    protected Settings settings() {
        return Settings.defaults();
    }

    /** {@return what to multiply counts and large lengths by, such as 0.05 on an emulated machine} */
    protected double workScale() {
        return 1;
    }
}
