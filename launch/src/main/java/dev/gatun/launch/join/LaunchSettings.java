package dev.gatun.launch.join;

import dev.gatun.transport.Setting;
import dev.gatun.transport.spi.SettingGroup;
import java.time.Duration;
import java.util.List;

/** The settings that say how a rank finds its job. */
public final class LaunchSettings implements SettingGroup {
    public static final int MAX_RANKS = 1 << 20;

    /** Only a variable, never a setting: settings are listed, and can be typed on a command line. */
    public static final String SECRET_VARIABLE = "GATUN_SECRET";

    public static final Setting<String> LAUNCHER = Setting.choice(
            "launcher",
            "auto",
            List.of("auto", "local", "pmi", "pmix", "address", "none"),
            "How to find the other ranks: auto, pmi, pmix, address, or none to run alone. gatun run sets local.");

    public static final Setting<Integer> RANK =
            Setting.number("rank", -1, -1, MAX_RANKS - 1, "This process's rank; -1 takes it from the launcher.");

    public static final Setting<Integer> SIZE =
            Setting.number("size", 0, 0, MAX_RANKS, "The number of ranks; 0 takes it from the launcher.");

    public static final Setting<String> RENDEZVOUS = Setting.text(
            "rendezvous", "", "HOST:PORT at which rank 0 waits for the others, if the launcher has no PMI or PMIx.");

    public static final Setting<String> SECRET_FILE = Setting.text(
            "secret-file", "", "A private file with the secret for the rendezvous, in place of GATUN_SECRET.");

    public static final Setting<Duration> JOIN_TIMEOUT =
            Setting.duration("join-timeout", "120s", "How long a rank waits for all the others to join.");

    public static final Setting<Duration> GRACE = Setting.duration(
            "grace", "3s", "How long ranks of gatun run may go on after a failure, before they are ended.");

    public static final Setting<Boolean> PIN = Setting.flag(
            "pin", true, "Whether a rank of gatun run binds its joining thread to its share of the cores.");

    public static final Setting<String> PMIX_LIBRARY =
            Setting.text("pmix-library", "", "The path of libpmix.so.2, if it is not found unaided.");

    @Override
    public List<Setting<?>> settings() {
        return List.of(LAUNCHER, RANK, SIZE, RENDEZVOUS, SECRET_FILE, JOIN_TIMEOUT, GRACE, PIN, PMIX_LIBRARY);
    }
}
