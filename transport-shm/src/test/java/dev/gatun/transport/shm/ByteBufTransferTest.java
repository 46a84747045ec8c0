package dev.gatun.transport.shm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gatun.transport.Channel;
import dev.gatun.transport.Job;
import dev.gatun.transport.RemoteKey;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import org.junit.jupiter.api.Test;

class ByteBufTransferTest {
    @Test
    void putTakesTheReadableBytesAndGetAppendsWithoutGrowing() {
        Job.runThreads(2, job -> {
            Channel channel = job.openChannel();
            RemoteKey peer =
                    job.allgatherKeys(channel.register(job.allocate(64)).key()).get(1 - job.rank());
            ByteBuf from = Unpooled.copiedBuffer("--abcde", UTF_8).skipBytes(2);
            channel.put(from, peer, 1);
            channel.flush();
            assertThat(from.readableBytes()).isEqualTo(5);

            ByteBuf into = Unpooled.buffer(6).writeByte('>');
            channel.get(into, peer, 4, 2);
            channel.get(into, peer, 1, 3);
            assertThatThrownBy(() -> channel.get(into, peer, 1, 1)).isInstanceOf(IndexOutOfBoundsException.class);
            channel.flush();
            assertThat(into.toString(UTF_8)).isEqualTo(">deabc");
            job.barrier();
        });
    }
}
