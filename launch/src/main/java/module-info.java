import org.jspecify.annotations.NullMarked;

/** How ranks find each other and learn of a death: the local launcher, PMI-1, PMIx and the address rendezvous. */
@NullMarked
module dev.gatun.launch {
    requires transitive dev.gatun.transport;
    requires static org.jspecify;

    exports dev.gatun.launch;

    provides dev.gatun.transport.spi.BootstrapProvider with
            dev.gatun.launch.join.EnvironmentBootstrap;
    provides dev.gatun.transport.spi.SettingGroup with
            dev.gatun.launch.join.LaunchSettings;
}
