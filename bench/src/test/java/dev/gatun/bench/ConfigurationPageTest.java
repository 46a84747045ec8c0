package dev.gatun.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.testkit.Child;
import dev.gatun.transport.Setting;
import dev.gatun.transport.Settings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class ConfigurationPageTest {
    @Test
    void listsExactlyTheKnownSettingsWithTheirVariablesAndDefaults() throws Exception {
        List<String> rows = Files.readAllLines(Path.of(Child.projectFile("docs/configuration.md"))).stream()
                .filter(line -> line.matches("\\| `[a-z.-]+` \\| `GATUN_.*"))
                .map(line -> line.replaceFirst("^((\\|[^|]*){3}\\|) \\S.*", "$1"))
                .toList();
        assertThat(rows)
                .containsExactlyInAnyOrderElementsOf(Settings.known().stream()
                        .map(ConfigurationPageTest::startOfRow)
                        .toList());
    }

    private static String startOfRow(Setting<?> setting) {
        String byDefault = setting.defaultText().isEmpty() ? "none" : "`" + setting.defaultText() + "`";
        return "| `" + setting.name() + "` | `" + setting.variable() + "` | " + byDefault + " |";
    }
}
