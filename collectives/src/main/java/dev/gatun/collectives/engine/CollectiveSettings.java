package dev.gatun.collectives.engine;

import dev.gatun.collectives.Collective;
import dev.gatun.transport.Setting;
import dev.gatun.transport.spi.SettingGroup;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** The settings of the collectives. */
public final class CollectiveSettings implements SettingGroup {
    public static final String AUTO = "auto";
    public static final int MAX_THREADS = 64;

    public static final Setting<Integer> THREADS = Setting.number(
            "allreduce.threads",
            1,
            0,
            MAX_THREADS,
            "Threads that share a large allreduce; 0 means as many as every rank has CPUs for.");

    public static final Setting<Boolean> HANDOFF =
            Setting.flag("allreduce.handoff", false, "Run each allreduce whole, whatever allreduce.threads says.");

    /** Reads the name of one of a collective's algorithms, in either case and with hyphens or underscores. */
    private record Name(Collective collective) implements Function<String, String> {
        @Override
        public String apply(String text) {
            String name = text.strip().toLowerCase(Locale.ROOT).replace('-', '_');
            if (!name.equals(AUTO) && !collective.algorithms().contains(name)) {
                throw new IllegalArgumentException(collective + " has no algorithm '" + text + "'; the choices are "
                        + AUTO + ", " + String.join(", ", collective.algorithms()));
            }
            return name;
        }
    }

    public static Setting<String> algorithmOf(Collective collective) {
        String name = collective.toString();
        return new Setting<>(
                "algorithm.".concat(name.replace('_', '-')),
                AUTO,
                String.join(name, "Forces an algorithm for ", ", by name."),
                new Name(collective));
    }

    @Override
    public List<Setting<?>> settings() {
        List<Setting<?>> all = new ArrayList<>(List.of(THREADS, HANDOFF));
        for (Collective collective : Collective.values()) {
            all.add(algorithmOf(collective));
        }
        return all;
    }
}
