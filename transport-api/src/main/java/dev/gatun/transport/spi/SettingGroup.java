package dev.gatun.transport.spi;

import dev.gatun.transport.Setting;
import java.util.List;

/** A module's settings, provided as a service so that they can be listed and their names checked. */
public interface SettingGroup {
    /** {@return the settings that the module reads} */
    List<Setting<?>> settings();
}
