import org.jspecify.annotations.NullMarked;

/** Tagged messages, datatypes and collectives. */
@NullMarked
module dev.gatun.collectives {
    requires transitive dev.gatun.transport;
    requires static jdk.incubator.vector;

    exports dev.gatun.collectives;

    provides dev.gatun.transport.spi.SettingGroup with
            dev.gatun.collectives.engine.CollectiveSettings;
}
