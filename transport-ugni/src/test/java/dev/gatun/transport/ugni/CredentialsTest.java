package dev.gatun.transport.ugni;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Probe;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CredentialsTest {
    private static final Credentials.TagLookup NO_TAG = (_, _) -> OptionalInt.empty();

    @ParameterizedTest
    @ValueSource(strings = {"4286513152", "4286513152:17", "4286513152:", " 4286513152 \r\n"})
    void theFirstCookieIsReadAsUnsigned(String cookies) {
        Credentials credentials = Credentials.from(
                Map.of("PMI_GNI_COOKIE", cookies, "PMI_GNI_PTAG", "253:4", "PMI_GNI_DEV_ID", "1:0"), NO_TAG);
        assertThat(credentials).isEqualTo(new Credentials(1, 253, 0xFF7F_0000));
    }

    @Test
    void theDriverIsAskedForAMissingTag() {
        assertThat(Credentials.from(Map.of("PMI_GNI_COOKIE", "7"), (_, cookie) -> OptionalInt.of(cookie + 1)))
                .isEqualTo(new Credentials(0, 8, 7));
    }

    @Test
    void absentCredentialsNameTheVariableAndTheLaunchers() {
        assertThatThrownBy(() -> Credentials.from(Map.of("PMI_GNI_PTAG", "3", "PMI_GNI_COOKIE", " "), NO_TAG))
                .hasMessageContainingAll("PMI_GNI_COOKIE is not set", "srun or aprun");
        assertThatThrownBy(() -> Credentials.from(Map.of("PMI_GNI_COOKIE", "7"), NO_TAG))
                .hasMessageContaining("PMI_GNI_PTAG is not set");
    }

    @ParameterizedTest
    @CsvSource({
        "PMI_GNI_PTAG,256",
        "PMI_GNI_PTAG,:3",
        "PMI_GNI_COOKIE,4294967296",
        "PMI_GNI_COOKIE,0x1f",
        "PMI_GNI_DEV_ID,-1"
    })
    void aMalformedValueIsQuoted(String variable, String value) {
        Map<String, String> environment = new HashMap<>(Map.of("PMI_GNI_COOKIE", "7", "PMI_GNI_PTAG", "3"));
        environment.put(variable, value);
        assertThatThrownBy(() -> Credentials.from(environment, NO_TAG))
                .hasMessageStartingWith(variable + " cannot be '" + value + "'");
    }

    @Test
    void withoutLibraryOrCredentialsTheProbeExplainsAndDoesNotThrow() {
        assertThat(new UgniProvider(Map.of()).probe(Settings.defaults()))
                .isInstanceOfSatisfying(
                        Probe.Unusable.class,
                        unusable -> assertThat(unusable.reason())
                                .containsAnyOf("libugni.so.0 cannot be loaded", "PMI_GNI_COOKIE is not set"));
    }
}
