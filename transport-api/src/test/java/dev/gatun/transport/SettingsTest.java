package dev.gatun.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
    private static Settings from(Map<String, String> variables, Map<String, String> properties) {
        Properties all = new Properties();
        all.putAll(properties);
        return Settings.from(variables, all);
    }

    private static <T> T parse(Setting<T> setting, String text) {
        return Settings.defaults().with(setting, text).get(setting);
    }

    @Test
    void codeWinsOverPropertiesAndThoseOverVariables() {
        Map<String, String> variables = Map.of("GATUN_TRANSPORT", "tcp");
        Settings both = from(variables, Map.of("gatun.transport", "shm"));
        assertThat(Settings.defaults().get(Settings.TRANSPORT)).isEqualTo("auto");
        assertThat(from(variables, Map.of()).get(Settings.TRANSPORT)).isEqualTo("tcp");
        assertThat(both.with("transport", "verbs").get(Settings.TRANSPORT)).isEqualTo("verbs");
        assertThat(both.get(Settings.TRANSPORT)).isEqualTo("shm");
    }

    @ParameterizedTest
    @ValueSource(strings = {"tcp", "TCP", " Tcp ", "tcp\r", "\ttcp\r\n"})
    void aValueIgnoresCaseAndSurroundingSpace(String text) {
        assertThat(from(Map.of("GATUN_TRANSPORT", text), Map.of()).get(Settings.TRANSPORT))
                .isEqualTo("tcp");
    }

    @ParameterizedTest
    @ValueSource(strings = {"close-timeout", "CLOSE_TIMEOUT", "close.timeout", " Close-Timeout "})
    void aNameIgnoresCaseAndSeparators(String name) {
        assertThat(Settings.defaults().with(name, "2s").get(Settings.CLOSE_TIMEOUT))
                .hasSeconds(2);
    }

    @Test
    void aPropertyIgnoresTheCaseOfItsPrefixToo() {
        assertThat(from(Map.of(), Map.of("Gatun.Transport", "tcp")).get(Settings.TRANSPORT))
                .isEqualTo("tcp");
    }

    @Test
    void aBlankValueMeansTheDefault() {
        assertThat(from(Map.of("GATUN_TRANSPORT", " "), Map.of()).get(Settings.TRANSPORT))
                .isEqualTo("auto");
    }

    @Test
    void aMisspelledNameIsRefusedWithTheRightOneInTheSameForm() {
        assertThatThrownBy(() -> from(Map.of("GATUN_TRANPSORT", "tcp"), Map.of()))
                .isInstanceOf(GatunException.class)
                .hasMessageContainingAll("GATUN_TRANPSORT", "did you mean GATUN_TRANSPORT?");
        assertThatThrownBy(() -> from(Map.of(), Map.of("gatun.closetimeout", "1")))
                .hasMessageContaining("did you mean gatun.close-timeout?");
        assertThatThrownBy(() -> Settings.defaults().with("CLOSE_TIMOUT", "1"))
                .hasMessageContaining("did you mean close-timeout?");
    }

    @Test
    void aBadValueIsRefusedWithItsNameAndWhatWasExpected() {
        assertThatThrownBy(() -> from(Map.of("GATUN_CLOSE_TIMEOUT", "soon"), Map.of()))
                .isInstanceOf(GatunException.class)
                .hasMessageContainingAll("GATUN_CLOSE_TIMEOUT", "'soon'", "such as 500ms");
    }

    @Test
    void variablesOfScriptsAndOfKubernetesAreLeftAlone() {
        Map<String, String> variables = Map.of(
                "GATUN_JAVA_OPTS", "-Xmx1g",
                "GATUN_LAB_DEVICE", "aries",
                "GATUN_SERVICE_HOST", "192.0.2.1",
                "GATUN_WORKER_PORT", "tcp://192.0.2.1:80",
                "GATUN_WORKER_PORT_80_TCP_PROTO", "tcp",
                "GATUN_TRANSPORT", "shm");
        assertThat(from(variables, Map.of("gatunx", "1")).get(Settings.TRANSPORT))
                .isEqualTo("shm");
    }

    @Test
    void everyDefaultParsesAndEveryVariableIsDistinct() {
        assertThat(Settings.known())
                .allSatisfy(
                        setting -> assertThat(Settings.defaults().get(setting)).isNotNull())
                .extracting(Setting::variable)
                .doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @CsvSource({"0,0", "512,512", "512B,512", "64k,65536", "' 8 MiB ',8388608", "3G,3221225472"})
    void sizesArePowersOf1024(String text, long bytes) {
        assertThat(Setting.parseBytes(text)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "K", "-1", "1.5M", "1,000", "1 2", "8589934592G", "9999999999999999999"})
    void otherSizesAreRefused(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Setting.parseBytes(text))
                .withMessageStartingWith("expected a size");
    }

    @ParameterizedTest
    @CsvSource({"500ms,500", "2.5s,2500", "30,30000", "' 10 M ',600000", "2min,120000", "1H,3600000"})
    void timesTakeAUnitOrMeanSeconds(String text, long millis) {
        assertThat(Setting.parseDuration(text)).isEqualTo(Duration.ofMillis(millis));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "0", "-1s", "0.1ms", "5us", "1,5s", "1d"})
    void otherTimesAreRefused(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Setting.parseDuration(text))
                .withMessageStartingWith("expected a positive time");
    }

    @Test
    void typedSettingsKeepToTheirRanges() {
        Setting<Integer> number = Setting.number("depth", 4, -1, 8, "");
        Setting<Long> bytes = Setting.bytes("ring", "4K", 1024, 8192, "");
        Setting<Boolean> flag = Setting.flag("pin", true, "");
        Setting<String> choice = Setting.choice("shape", "ring", List.of("ring", "tree"), "");
        assertThat(List.of(parse(number, " +8"), parse(bytes, "8k"), parse(flag, "Off"), parse(choice, "TREE")))
                .isEqualTo(List.of(8, 8192L, false, "tree"));
        assertThatThrownBy(() -> parse(number, "4294967297")).hasMessageContaining("from -1 to 8");
        assertThatThrownBy(() -> parse(bytes, "9k")).hasMessageContaining("1024 to 8192");
        assertThatThrownBy(() -> parse(flag, "maybe")).hasMessageContaining("true or false");
        assertThatThrownBy(() -> parse(choice, "tre")).hasMessageContaining("did you mean tree?");
    }
}
