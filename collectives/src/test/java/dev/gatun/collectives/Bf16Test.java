package dev.gatun.collectives;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class Bf16Test {
    @ParameterizedTest
    @CsvSource({
        "1, 0x3f80, 1",
        "-0.0, 0x8000, -0.0",
        "257, 0x4380, 256",
        "-259, 0xc382, -260",
        "3.4e38, 0x7f80, Infinity",
        "NaN, 0x7fc0, NaN"
    })
    void roundsToNearestEven(float value, int bits, float rounded) {
        assertThat(Bf16.fromFloat(value)).isEqualTo((short) bits);
        assertThat(Float.valueOf(Bf16.toFloat((short) bits))).isEqualTo(Float.valueOf(rounded));
    }
}
