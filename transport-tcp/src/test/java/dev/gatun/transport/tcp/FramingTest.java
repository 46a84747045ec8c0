package dev.gatun.transport.tcp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gatun.transport.tcp.Recorder.Message;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.channels.GatheringByteChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The frame writer and reader, over a stream that cuts every read and write short at random. */
class FramingTest {
    private static final BufferPool POOL = new BufferPool();
    private static final int LARGEST_FRAME = Frame.HEADER_BYTES + Frame.MAX_PAYLOAD_BYTES;
    private static final ByteBuffer BYTES = ByteBuffer.allocate(32 << 20);
    private static final BufferPool.Block WRITE_BUFFER = POOL.take(Frame.HEADER_BYTES + FrameWriter.SMALL_BYTES);
    private static final BufferPool.Block READ_BUFFER = POOL.take(4096);
    private static final MemorySegment HEAP = MemorySegment.ofArray(
            new SplittableRandom(0).longs(LARGEST_FRAME / Long.BYTES).toArray());
    private static final MemorySegment NATIVE =
            Arena.ofAuto().allocate(HEAP.byteSize()).copyFrom(HEAP);

    private final Recorder recorder = new Recorder();
    private final Stream stream = new Stream();
    private final FrameWriter writer = new FrameWriter(POOL, WRITE_BUFFER);
    private final FrameReader reader = new FrameReader(0, stream, recorder, POOL, READ_BUFFER);
    private SplittableRandom random = new SplittableRandom(0);

    private final class Stream implements GatheringByteChannel, FrameReader.Source {
        final ByteBuffer bytes = BYTES.clear();
        final List<Long> addressesWritten = new ArrayList<>();
        boolean roomy;
        int taken;

        private int someOf(int count) {
            return roomy ? count : Math.min(count, random.nextInt(1 << random.nextInt(21)));
        }

        @Override
        public int write(ByteBuffer from) {
            int count = someOf(from.remaining());
            addressesWritten.add(MemorySegment.ofBuffer(from).address());
            bytes.put(from.slice(from.position(), count));
            from.position(from.position() + count);
            return count;
        }

        @Override
        public long write(ByteBuffer[] from) {
            int first = write(from[0]);
            return from[0].hasRemaining() ? first : first + write(from[1]);
        }

        @Override
        public long write(ByteBuffer[] from, int offset, int length) {
            throw new UnsupportedOperationException();
        }

        @Override
        public int read(ByteBuffer into) {
            if (taken == bytes.position()) {
                return -1;
            }
            int count = someOf(Math.min(into.remaining(), bytes.position() - taken));
            into.put(bytes.slice(taken, count));
            taken += count;
            return count;
        }

        @Override
        public boolean isOpen() {
            return true;
        }

        @Override
        public void close() {}
    }

    static LongStream seeds() {
        return LongStream.range(0, 25);
    }

    private List<Message> write(int count, int maxLength) {
        writer.attach(stream);
        List<Message> sent = new ArrayList<>();
        while (sent.size() < count) {
            int length = Math.min(maxLength, random.nextInt(1 << random.nextInt(22)));
            int kind = random.nextBoolean() ? Recorder.LANDING_KIND : random.nextInt(256);
            MemorySegment from = random.nextBoolean() ? HEAP : NATIVE;
            long offset = random.nextInt(Frame.HEADER_BYTES);
            long word = random.nextLong();
            if (writer.trySend(kind, word, ~word, sent.size(), from, offset, length, random.nextBoolean())) {
                sent.add(Message.of(kind, word, ~word, sent.size(), from.asSlice(offset, length)));
            } else {
                writer.resume();
            }
        }
        while (!writer.flush()) {
            writer.resume();
        }
        return sent;
    }

    private IOException readToTheEnd() {
        try {
            while (true) {
                reader.read();
            }
        } catch (IOException end) {
            return end;
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void messagesSurviveShortWritesAndReads(long seed) {
        random = new SplittableRandom(seed);
        List<Message> sent = write(60, Frame.MAX_PAYLOAD_BYTES);

        assertThat(readToTheEnd()).isInstanceOf(EOFException.class);
        assertThat(recorder.messages).isEqualTo(sent);
        assertThat(recorder.landed).isPositive();
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aDamagedStreamEndsInAnErrorAfterTheMessagesBeforeTheDamage(long seed) {
        random = new SplittableRandom(seed);
        List<Message> sent = write(30, 40);
        byte[] intact = new byte[stream.bytes.position()];
        stream.bytes.get(0, intact);
        for (int round = 0; round < 200; round++) {
            int damagedAt = random.nextInt(intact.length);
            stream.bytes.clear().put(intact).put(damagedAt, (byte) random.nextInt());
            stream.bytes.position(random.nextInt(damagedAt, intact.length) + 1);
            stream.taken = 0;
            Recorder got = new Recorder();
            FrameReader fresh = new FrameReader(0, stream, got, POOL, READ_BUFFER);

            assertThatThrownBy(() -> {
                        while (true) {
                            fresh.read();
                        }
                    })
                    .isInstanceOf(IOException.class);
            int whole = 0;
            for (int end = 0; (end += Frame.HEADER_BYTES + sent.get(whole).length()) <= damagedAt; ) {
                whole++;
            }
            assertThat(got.messages.subList(0, whole)).isEqualTo(sent.subList(0, whole));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, Integer.MIN_VALUE, Integer.MAX_VALUE, Frame.MAX_PAYLOAD_BYTES + 1})
    void aLengthOutOfBoundsIsRefusedAtOnce(int length) {
        Frame.putHeader(MemorySegment.ofBuffer(stream.bytes), 0, Recorder.LANDING_KIND, 0, 0, 0, length);
        stream.bytes.position(Frame.HEADER_BYTES);

        assertThat(readToTheEnd()).hasMessageContaining("malformed");
    }

    @Test
    void aLargeNativePayloadGoesToTheKernelFromWhereItIs() {
        stream.roomy = true;
        writer.attach(stream);

        assertThat(writer.trySend(1, 0, 0, 0, NATIVE, 5, 100_000, false)).isTrue();
        assertThat(stream.addressesWritten).hasSize(2).endsWith(NATIVE.address() + 5);
    }

    @Test
    void aBurstOfSmallMessagesTakesOneWrite() {
        stream.roomy = true;
        writer.attach(stream);
        for (int i = 0; i < 100; i++) {
            assertThat(writer.trySend(1, i, 0, 0, HEAP, 0, 8, i < 99)).isTrue();
        }

        assertThat(stream.addressesWritten).hasSize(1);
        readToTheEnd();
        assertThat(recorder.messages).hasSize(100);
    }

    @Test
    void aLandingZoneThatIsFreedHalfWayLosesNoLaterMessage() throws IOException {
        stream.roomy = true;
        writer.attach(stream);
        writer.trySend(Recorder.LANDING_KIND, 0, 0, 0, NATIVE, 0, 100_000, false);
        writer.trySend(1, 2, 3, 4, NATIVE, 0, 8, false);
        try (Arena arena = Arena.ofConfined()) {
            recorder.zones = arena;
            reader.read();
        }
        readToTheEnd();

        assertThat(recorder.messages).hasSize(2).endsWith(Message.of(1, 2, 3, 4, NATIVE.asSlice(0, 8)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFreedPayloadSendsNothing(boolean queued) {
        stream.roomy = true;
        writer.attach(stream);
        MemorySegment freed;
        try (Arena arena = Arena.ofConfined()) {
            freed = arena.allocate(ValueLayout.JAVA_LONG, 1000);
        }
        writer.trySend(1, 0, 0, 0, HEAP, 0, 8, queued);
        assertThatThrownBy(() -> writer.trySend(2, 0, 0, 0, freed, 0, 8000, queued))
                .isInstanceOf(IllegalStateException.class);
        writer.trySend(3, 0, 0, 0, HEAP, 0, 8, false);
        readToTheEnd();

        assertThat(recorder.messages).extracting(Message::kind).containsExactly(1, 3);
    }
}
