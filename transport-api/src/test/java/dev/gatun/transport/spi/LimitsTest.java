package dev.gatun.transport.spi;

import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LimitsTest {
    @ParameterizedTest
    @ValueSource(ints = {0, -1, -4, 3, 12, 2 * GetAlignment.MAX, Integer.MIN_VALUE})
    void anAlignmentIsAPowerOfTwoAndNeverZero(int bad) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new GetAlignment(bad, 1, 1))
                .withMessageContaining("1 (no rule)");
        assertThatIllegalArgumentException().isThrownBy(() -> new GetAlignment(1, bad, 1));
        assertThatIllegalArgumentException().isThrownBy(() -> new GetAlignment(1, 1, bad));
    }

    @Test
    void limitsThatNoChannelCouldKeepAreRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> Limits.sendOnly(0, Limits.MIN_SEND_BYTES - 1));
        assertThatIllegalArgumentException().isThrownBy(() -> Limits.sendOnly(101, 100));
        GetAlignment rule = new GetAlignment(1, 1, 8);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new Limits(0, 0, 64, Limits.Access.DEVICE, 7, rule, Limits.Atomics.NONE, 1))
                .withMessageContaining("maxTransferBytes (7)");
    }
}
