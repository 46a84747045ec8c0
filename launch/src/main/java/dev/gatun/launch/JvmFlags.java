package dev.gatun.launch;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The flags of a rank's JVM. Left alone, each JVM sizes its heap and threads as if it had the host to itself. */
final class JvmFlags {
    private static final List<String> OPTION_VARIABLES =
            List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

    /** Set by the gatun script: a class-data archive of this JVM's class path. */
    private static final String ARCHIVE_PROPERTY = "dev.gatun.rankArchive";

    private JvmFlags() {}

    /** {@return Gatun's flags, less those about which the user has spoken, and then {@code chosen}} */
    static List<String> forRank(int ranksOnHost, int cpus, List<String> chosen, Map<String, String> environment) {
        StringBuilder spoken = new StringBuilder(String.join(" ", chosen));
        for (String variable : OPTION_VARIABLES) {
            spoken.append(' ').append(environment.getOrDefault(variable, ""));
        }
        List<String> flags = new ArrayList<>();
        flags.add("--enable-native-access=ALL-UNNAMED");
        flags.add("--add-modules=jdk.incubator.vector");
        if (spoken.indexOf("PerfData") < 0) {
            // A killed JVM would leave its counters in /tmp.
            flags.add("-XX:-UsePerfData");
        }
        if (spoken.indexOf("GC") < 0 && spoken.indexOf("@") < 0) {
            int share = cpus / ranksOnHost;
            flags.add(share <= 2 ? "-XX:+UseSerialGC" : "-XX:ParallelGCThreads=" + Math.min(share, 16));
        }
        if (ranksOnHost > 3 && spoken.indexOf("RAMPercentage") < 0) {
            flags.add("-XX:MaxRAMPercentage=" + 75.0 / ranksOnHost);
            flags.add("-XX:InitialRAMPercentage=" + 1.0 / ranksOnHost);
        }
        String archive = System.getProperty(ARCHIVE_PROPERTY);
        if (archive != null && spoken.indexOf("AOT") < 0 && spoken.indexOf("Archive") < 0) {
            // An archive that does not fit is merely ignored, but would be complained of on standard output.
            flags.addAll(List.of("-XX:SharedArchiveFile=" + archive, "-Xlog:cds*=off,aot*=off"));
        }
        flags.addAll(chosen);
        return flags;
    }
}
