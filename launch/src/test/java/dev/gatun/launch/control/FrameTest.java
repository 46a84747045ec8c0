package dev.gatun.launch.control;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FrameTest {
    private static final int SIZE = 4;

    /** Delivers bytes in random pieces, often none. */
    private record Trickle(ByteBuffer bytes, Random random) implements ReadableByteChannel {
        @Override
        public int read(ByteBuffer into) {
            if (!bytes.hasRemaining()) {
                return -1;
            }
            int count = random.nextInt(Math.min(bytes.remaining(), into.remaining()) + 1);
            into.put(bytes.slice(bytes.position(), count));
            bytes.position(bytes.position() + count);
            return count;
        }

        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public void close() {}
    }

    private static Frame randomFrame(Random random, int maxPartBytes) {
        List<byte[]> parts = new ArrayList<>();
        for (int count = random.nextInt(4); count > 0; count--) {
            byte[] part = new byte[random.nextInt(maxPartBytes)];
            if (random.nextBoolean()) {
                random.nextBytes(part);
            }
            parts.add(part);
        }
        List<Frame.Type> types = List.of(Frame.Type.values());
        return new Frame(types.get(random.nextInt(types.size())), random.nextInt(), parts);
    }

    private static byte[] encode(List<Frame> frames) {
        ByteArrayOutputStream stream = new ByteArrayOutputStream();
        frames.forEach(
                frame -> stream.writeBytes(frame.encode(Frame.MAX_BYTES_TO_HUB).array()));
        return stream.toByteArray();
    }

    private static FrameReader reader(byte[] bytes, Random random) {
        return new FrameReader(new Trickle(ByteBuffer.wrap(bytes), random), Frame.MAX_BYTES_TO_HUB);
    }

    private static Frame next(FrameReader reader) throws IOException {
        Frame frame;
        do {
            frame = reader.next();
        } while (frame == null);
        return frame;
    }

    @Test
    void framesSurviveAnyCutting() throws IOException {
        Random random = new Random(1);
        for (int trial = 0; trial < 100; trial++) {
            List<Frame> frames = List.of(randomFrame(random, 10), randomFrame(random, 150_000), randomFrame(random, 2));
            byte[] bytes = encode(frames);
            FrameReader reader = reader(bytes, random);
            assertThat(encode(List.of(next(reader), next(reader), next(reader))))
                    .isEqualTo(bytes);
        }
    }

    @Test
    void aLengthBeyondTheLimitIsRefusedBeforeItsBytes() {
        for (int length : new int[] {-1, 0, Frame.MAX_BYTES_TO_HUB + 1, Integer.MAX_VALUE}) {
            FrameReader reader = reader(ByteBuffer.allocate(4).putInt(length).array(), new Random(2));
            assertThatThrownBy(() -> next(reader)).isInstanceOf(ProtocolException.class);
        }
    }

    @Test
    void damagedStreamsNeverCrashTheHubsRules() {
        Random random = new Random(3);
        for (int trial = 0; trial < 5000; trial++) {
            Roster roster = new Roster(SIZE, (rank, _) -> assertThat(rank).isBetween(0, SIZE - 1));
            for (int rank = 0; rank < SIZE; rank++) {
                roster.arrive(rank);
            }
            byte[] bytes = encode(List.of(randomFrame(random, 12), randomFrame(random, 12), randomFrame(random, 12)));
            for (int damage = random.nextInt(3); damage > 0; damage--) {
                bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
            }
            FrameReader reader = reader(bytes, random);
            assertThatThrownBy(() -> {
                        while (true) {
                            roster.receive(random.nextInt(SIZE), next(reader));
                        }
                    })
                    .as("trial %d", trial)
                    .isInstanceOfAny(ProtocolException.class, EOFException.class);
        }
    }
}
