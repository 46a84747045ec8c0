import org.jspecify.annotations.NullMarked;

/** The shared-memory transport. */
@NullMarked
module dev.gatun.transport.shm {
    requires dev.gatun.transport;

    provides dev.gatun.transport.spi.TransportProvider with
            dev.gatun.transport.shm.ShmProvider;
    provides dev.gatun.transport.spi.SettingGroup with
            dev.gatun.transport.shm.ShmSettings;
}
