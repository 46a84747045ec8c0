package dev.gatun.transport.shm;

import dev.gatun.transport.Setting;
import dev.gatun.transport.spi.SettingGroup;
import java.util.List;

/** The settings of the shared-memory transport. */
public final class ShmSettings implements SettingGroup {
    static final Setting<Long> HEAP_SIZE = Setting.bytes(
            "shm.heap-size",
            "0",
            0,
            1L << 46,
            "Address space reserved for each rank's library memory; 0 means the size of the host's memory.");

    @Override
    public List<Setting<?>> settings() {
        return List.of(HEAP_SIZE);
    }
}
