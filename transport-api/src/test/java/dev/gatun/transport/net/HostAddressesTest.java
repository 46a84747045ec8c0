package dev.gatun.transport.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.Settings;
import dev.gatun.transport.net.HostAddresses.Local;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HostAddressesTest {
    private static final List<Local> HOST = List.of(
            local("lo", "127.0.0.1"),
            local("docker0", "172.17.0.1"),
            local("eth0", "fe80::1"),
            local("eth0", "fd00::7"),
            local("eth0", "10.0.0.7"),
            local("ib0", "10.1.0.7"));

    private static Local local(String name, String address) {
        return new Local(name, InetAddress.ofLiteral(address));
    }

    private static List<InetAddress> addresses(String list) {
        return Arrays.stream(list.split(" ")).map(InetAddress::ofLiteral).toList();
    }

    private static List<InetAddress> choose(String network) {
        return HostAddresses.choose(HOST, Settings.defaults().with("network", network), Optional.empty());
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "''                  | 10.0.0.7 10.1.0.7 fd00::7 172.17.0.1",
                "ib0                 | 10.1.0.7",
                "' IB* , Eth0 '      | 10.1.0.7 10.0.0.7 fd00::7",
                "10.1.0.0/16 docker0 | 10.1.0.7 172.17.0.1",
                "10.0.0.0/15         | 10.0.0.7 10.1.0.7",
                "FD00::/64           | fd00::7",
                "fd00::7             | fd00::7",
                "10.0.0.7,absent0    | 10.0.0.7",
                "lo                  | 127.0.0.1"
            })
    void choosesInOrder(String network, String expected) {
        assertThat(choose(network)).isEqualTo(addresses(expected));
    }

    @Test
    void theAddressThatReachedTheRendezvousComesFirstUnlessItIsLoopback() {
        assertThat(HostAddresses.choose(HOST, Settings.defaults(), Optional.of(InetAddress.ofLiteral("10.1.0.7"))))
                .isEqualTo(addresses("10.1.0.7 10.0.0.7 fd00::7 172.17.0.1"));
        assertThat(HostAddresses.choose(HOST, Settings.defaults(), Optional.of(InetAddress.ofLiteral("127.0.0.1"))))
                .isEqualTo(choose(""));
    }

    @Test
    void aNetworkThatIsNotHereListsThoseThatAre() {
        assertThatThrownBy(() -> choose("eth1"))
                .isInstanceOf(GatunException.class)
                .hasMessageContainingAll("GATUN_NETWORK", "eth1", "ib0 10.1.0.7");
    }

    @ParameterizedTest
    @ValueSource(strings = {"10.1/16", "10.0.0.0/33", "10.0.0.0/", "^docker0", "300.0.0.1"})
    void aMalformedNetworkIsRefused(String network) {
        assertThatThrownBy(() -> choose(network)).hasMessageContainingAll(network, "such as eth0");
    }

    @Test
    void aLinkTimeoutThatTheKernelCannotKeepIsRefused() {
        assertThatThrownBy(() -> Settings.defaults().with("link-timeout", "500ms"))
                .hasMessageContaining("at least 2s");
    }
}
