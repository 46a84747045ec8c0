package dev.gatun.transport.tcp;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.transport.Channel;
import dev.gatun.transport.Job;
import dev.gatun.transport.RemoteKey;
import dev.gatun.transport.Settings;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** In the lab because it takes 4 GiB. */
@Tag("lab")
class HugeTransferTest {
    private static final long BYTES = (1L << 31) + 1;
    private static final long PAGE_BYTES = 4096;

    @Test
    void moreThanOneSystemCallCanCarryArrivesToTheLastByte() {
        MemorySegment[] memory = new MemorySegment[2];
        Job.runThreads(2, Settings.defaults(), List.of(new TcpProvider()), job -> {
            Channel channel = job.openChannel();
            MemorySegment mine = job.allocate(BYTES);
            memory[job.rank()] = mine;
            if (job.rank() == 0) {
                for (long at = 0; at < BYTES - 1; at += PAGE_BYTES) {
                    mine.set(JAVA_LONG, at, at + 1);
                }
                mine.set(JAVA_BYTE, BYTES - 1, (byte) 42);
            }
            byte[] key = job.allgather(channel.register(mine).key().toBytes()).getFirst();
            if (job.rank() == 1) {
                channel.get(mine, RemoteKey.fromBytes(key), 0);
                channel.flush();
                assertThat(mine.mismatch(memory[0])).isEqualTo(-1);
                assertThat(mine.get(JAVA_BYTE, BYTES - 1)).isEqualTo((byte) 42);
            }
            job.barrier();
        });
    }
}
