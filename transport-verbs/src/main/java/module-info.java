import org.jspecify.annotations.NullMarked;

/** The InfiniBand and RoCE transport, on libibverbs. It is found as a service and exports nothing. */
@NullMarked
module dev.gatun.transport.verbs {
    requires dev.gatun.transport;
    requires static org.jspecify;

    provides dev.gatun.transport.spi.TransportProvider with
            dev.gatun.transport.verbs.VerbsProvider;
    provides dev.gatun.transport.spi.SettingGroup with
            dev.gatun.transport.verbs.VerbsSettings;
}
