import org.jspecify.annotations.NullMarked;

/** The TCP transport, which reaches every host and needs no native library. */
@NullMarked
module dev.gatun.transport.tcp {
    requires dev.gatun.transport;
    requires static org.jspecify;

    provides dev.gatun.transport.spi.TransportProvider with
            dev.gatun.transport.tcp.TcpProvider;
    provides dev.gatun.transport.spi.SettingGroup with
            dev.gatun.transport.tcp.TcpProvider;
}
