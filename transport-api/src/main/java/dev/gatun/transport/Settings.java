package dev.gatun.transport;

import dev.gatun.transport.net.HostAddresses;
import dev.gatun.transport.net.KeepAlive;
import dev.gatun.transport.spi.SettingGroup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.ServiceLoader;

/**
 * The values of all of Gatun's settings. Code wins over system properties, and those over {@code GATUN_*} variables.
 * An unknown name or a bad value is a {@link GatunException} that suggests the right one. Immutable.
 */
public final class Settings {
    /** The one transport to use, or {@code auto} for the best that each pair of ranks has in common. */
    public static final Setting<String> TRANSPORT = new Setting<>(
            "transport",
            "auto",
            "The transport: auto, or one of shm, ugni, verbs and tcp for every pair of ranks.",
            text -> text.toLowerCase(Locale.ROOT));

    /** How long closing a channel waits for what it has sent to leave. */
    public static final Setting<Duration> CLOSE_TIMEOUT =
            Setting.duration("close-timeout", "10s", "How long close() waits for sent data to leave.");

    /** Whether connections and registrations are logged. */
    public static final Setting<Boolean> VERBOSE =
            Setting.flag("verbose", false, "Whether to log every connection and registration.");

    private static final String PROPERTY_PREFIX = "gatun.";
    private static final String VARIABLE_PREFIX = "GATUN_";

    /** The secret, variables of Gatun's scripts, and those Kubernetes sets for a service named "gatun...". */
    private static final String NOT_SETTINGS = "GATUN_(SECRET|PEERS|HOME|JAVA_OPTS|LAB_.*|(.*_)?SERVICE_(HOST|PORT).*)";

    private final Map<String, String> texts;

    private Settings(Map<String, String> texts) {
        this.texts = Map.copyOf(texts);
    }

    /** {@return every setting at its default, whatever the environment says} */
    public static Settings defaults() {
        return new Settings(Map.of());
    }

    /** {@return the settings given by system properties and environment variables} */
    public static Settings fromEnvironment() {
        return from(System.getenv(), System.getProperties());
    }

    static Settings from(Map<String, String> variables, Properties properties) {
        Map<String, String> texts = new HashMap<>();
        for (Map.Entry<String, String> variable : variables.entrySet()) {
            String name = variable.getKey();
            if (name.startsWith(VARIABLE_PREFIX) && !isForeign(name, variable.getValue())) {
                set(texts, name, name.substring(VARIABLE_PREFIX.length()), variable.getValue());
            }
        }
        for (String name : properties.stringPropertyNames()) {
            if (isProperty(name)) {
                set(texts, name, name.substring(PROPERTY_PREFIX.length()), properties.getProperty(name));
            }
        }
        return new Settings(texts);
    }

    /** {@return the settings of every Gatun module that is present, by name} */
    public static List<Setting<?>> known() {
        return Known.ALL;
    }

    /** {@return a copy in which the setting called {@code name} has the value {@code text}} */
    public Settings with(String name, String text) {
        Map<String, String> changed = new HashMap<>(texts);
        set(changed, name, name, text);
        return new Settings(changed);
    }

    /** {@return a copy in which {@code setting} has the value {@code text}} */
    public Settings with(Setting<?> setting, String text) {
        Map<String, String> changed = new HashMap<>(texts);
        store(changed, setting.name(), setting, text);
        return new Settings(changed);
    }

    /** {@return the value of {@code setting}, parsed anew on each call} */
    public <T> T get(Setting<T> setting) {
        return setting.parser().apply(text(setting));
    }

    /** {@return the value of {@code setting} as it was typed, or its default} */
    public String text(Setting<?> setting) {
        return texts.getOrDefault(setting.name(), setting.defaultText());
    }

    static String variableFor(String name) {
        return VARIABLE_PREFIX
                + name.strip().toUpperCase(Locale.ROOT).replace('.', '_').replace('-', '_');
    }

    private static boolean isProperty(String name) {
        return name.regionMatches(true, 0, PROPERTY_PREFIX, 0, PROPERTY_PREFIX.length());
    }

    private static boolean isForeign(String variable, String value) {
        boolean kubernetesPort = variable.contains("_PORT_") || value.startsWith("tcp://");
        return (kubernetesPort && find(variable) < 0) || variable.matches(NOT_SETTINGS);
    }

    private static int find(String variable) {
        return Known.VARIABLES.indexOf(variable);
    }

    private static void set(Map<String, String> texts, String typed, String name, String text) {
        int index = find(variableFor(name));
        if (index < 0) {
            String prefix = isProperty(typed) ? PROPERTY_PREFIX : "";
            List<String> spellings = typed.startsWith(VARIABLE_PREFIX)
                    ? Known.VARIABLES
                    : Known.ALL.stream().map(setting -> prefix + setting.name()).toList();
            throw new GatunException(typed + " is not a Gatun setting; " + Spelling.suggestion(typed, spellings));
        }
        store(texts, typed, Known.ALL.get(index), text);
    }

    private static void store(Map<String, String> texts, String typed, Setting<?> setting, String text) {
        if (text.isBlank()) {
            texts.remove(setting.name());
            return;
        }
        try {
            Object _ = setting.parser().apply(text.strip());
        } catch (IllegalArgumentException e) {
            throw new GatunException(typed + " cannot be '" + text + "': " + e.getMessage(), e);
        }
        texts.put(setting.name(), text.strip());
    }

    private static final class Known {
        static final List<Setting<?>> ALL = load();
        static final List<String> VARIABLES =
                ALL.stream().map(Setting::variable).toList();

        private static List<Setting<?>> load() {
            List<Setting<?>> all = new ArrayList<>(
                    List.of(TRANSPORT, CLOSE_TIMEOUT, VERBOSE, HostAddresses.NETWORK, KeepAlive.LINK_TIMEOUT));
            for (SettingGroup group : ServiceLoader.load(SettingGroup.class, Settings.class.getClassLoader())) {
                all.addAll(group.settings());
            }
            all.sort(Comparator.comparing(Setting::name));
            return List.copyOf(all);
        }
    }
}
