package dev.gatun.transport.ugni;

import dev.gatun.transport.Setting;
import dev.gatun.transport.spi.SettingGroup;
import java.util.List;

/** The settings of the uGNI transport. */
public final class UgniSettings implements SettingGroup {
    static final Setting<Long> FMA_LIMIT = Setting.bytes(
            "ugni.fma-limit",
            "4K",
            0,
            1 << 20,
            "The largest put or get that FMA moves; larger ones go to the block transfer engine.");

    static final Setting<Integer> REGISTRATIONS = Setting.number(
            "ugni.registrations",
            32,
            1,
            4096,
            "How many memory registrations each channel keeps for reuse; a node has a few thousand in all.");

    /** For {@link java.util.ServiceLoader}. */
    public UgniSettings() {}

    @Override
    public List<Setting<?>> settings() {
        return List.of(FMA_LIMIT, REGISTRATIONS);
    }
}
