import org.jspecify.annotations.NullMarked;

/** The transport for Cray Aries and Gemini, through libugni. */
@NullMarked
module dev.gatun.transport.ugni {
    requires dev.gatun.transport;

    provides dev.gatun.transport.spi.TransportProvider with
            dev.gatun.transport.ugni.UgniProvider;
    provides dev.gatun.transport.spi.SettingGroup with
            dev.gatun.transport.ugni.UgniSettings;
}
