package dev.gatun.collectives.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

class UnexpectedTest {
    @Test
    void smallMessagesThatStayDoNotHoldTheRoomOfLargeOnesThatPassed() {
        MemorySegment payload = MemorySegment.ofArray(new byte[8192]);
        Unexpected unexpected = new Unexpected();
        long heldBytes = 0;
        for (int i = 0; i < 10_000; i++) {
            unexpected.remove(unexpected.addCopy(0, 1, 0, 0, payload, 0, 8192));
            heldBytes += unexpected.addCopy(0, 2, 0, 0, payload, 0, 1).copy.byteSize();
        }
        assertThat(heldBytes).isLessThan(3 << 20);
    }
}
