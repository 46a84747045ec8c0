package dev.gatun.collectives;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Packs and unpacks random ranges of random nested types, and compares with a list of every byte's address. */
class PackingTest {
    private static final int GUARD_BYTES = 8;

    /** A type, with the offset in memory of each packed byte of one element. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Model(Datatype type, int[] offsets, int extent) {
        static Model of(Datatype primitive, int size, int extent) {
            return new Model(primitive, IntStream.range(0, size).toArray(), extent);
        }

        /** The offsets of the elements at these positions. */
        int[] at(LongStream positions) {
            return positions
                    .mapToInt(position -> (int) position * extent)
                    .flatMap(start -> IntStream.of(offsets).map(offset -> start + offset))
                    .toArray();
        }

        Model blocks(Datatype derived, long[] lengths, long[] starts) {
            long[] positions = IntStream.range(0, lengths.length)
                    .boxed()
                    .flatMapToLong(i -> LongStream.range(starts[i], starts[i] + lengths[i]))
                    .toArray();
            var range = LongStream.of(positions).summaryStatistics();
            long elements = positions.length == 0 ? 0 : range.getMax() - range.getMin() + 1;
            return new Model(derived, at(LongStream.of(positions)), (int) elements * extent);
        }
    }

    private static final Model[] PRIMITIVES = {
        Model.of(Datatype.BYTE, 1, 1),
        Model.of(Datatype.FP16, 2, 2),
        Model.of(Datatype.INT32, 4, 4),
        Model.of(Datatype.FLOAT64, 8, 8),
        Model.of(Datatype.FLOAT64_INT32, 12, 16)
    };

    @Test
    void anyRangeMovesExactlyItsBytes() {
        for (int seed = 0; seed < 1500; seed++) {
            var random = new SplittableRandom(seed);
            Model model = randomModel(random, random.nextInt(4));
            int count = random.nextInt(model.offsets.length > 200 ? 4 : 50);
            int[] addresses = model.at(LongStream.range(0, count));
            int reach = IntStream.of(addresses).max().orElse(-1) + 1;
            String what = "seed " + seed + ": " + count + " x " + model.type;
            assertThat(new long[] {model.type.size(), model.type.extent(), model.type.reach(count)})
                    .as(what)
                    .containsExactly(model.offsets.length, model.extent, reach);

            byte[] expected = randomBytes(random, reach + 2 * GUARD_BYTES);
            MemorySegment memory = random.nextBoolean()
                    ? MemorySegment.ofArray(expected.clone())
                    : Arena.ofAuto().allocateFrom(ValueLayout.JAVA_BYTE, expected);
            Buffer buffer = view(memory.asSlice(GUARD_BYTES, reach), model.type, count, random);
            int first = random.nextInt(count / 2 + 1);
            int[] sliced = Arrays.copyOfRange(addresses, first * model.offsets.length, addresses.length);
            checkRange(what, buffer, addresses, memory, expected, random);
            checkRange(what, buffer.slice(first, count - first), sliced, memory, expected, random);
        }
    }

    private static void checkRange(
            String what,
            Buffer buffer,
            int[] addresses,
            MemorySegment memory,
            byte[] expected,
            SplittableRandom random) {
        assertThat(buffer.byteSize()).as(what).isEqualTo(addresses.length);
        boolean whole = random.nextInt(4) == 0;
        int start = whole ? 0 : random.nextInt(addresses.length + 1);
        int length = whole ? addresses.length : random.nextInt(addresses.length - start + 1);

        byte[] packed = randomBytes(random, length + 2 * GUARD_BYTES);
        byte[] expectedPacked = packed.clone();
        for (int i = 0; i < length; i++) expectedPacked[GUARD_BYTES + i] = expected[GUARD_BYTES + addresses[start + i]];
        buffer.pack(start, MemorySegment.ofArray(packed), GUARD_BYTES, length);
        assertThat(packed).as(what).isEqualTo(expectedPacked);

        // Bytes that share an address get one value, as the order of writes is open.
        byte[] replacement = randomBytes(random, expected.length);
        for (int i = 0; i < length; i++) {
            int address = GUARD_BYTES + addresses[start + i];
            packed[GUARD_BYTES + i] = replacement[address];
            expected[address] = replacement[address];
        }
        buffer.unpack(start, MemorySegment.ofArray(packed), GUARD_BYTES, length);
        assertThat(memory.toArray(ValueLayout.JAVA_BYTE)).as(what).isEqualTo(expected);
    }

    /** Sometimes goes through a composite ByteBuf. */
    private static Buffer view(MemorySegment memory, Datatype type, int count, SplittableRandom random) {
        if (memory.byteSize() < 2 || memory.isNative() || random.nextInt(4) > 0) return Buffer.of(memory, type, count);
        long cut = random.nextLong(1, memory.byteSize());
        var composite = Unpooled.wrappedBuffer(
                memory.asSlice(0, cut).asByteBuffer(), memory.asSlice(cut).asByteBuffer());
        return Buffer.of(composite, type, ByteOrder.nativeOrder());
    }

    private static Model randomModel(SplittableRandom random, int depth) {
        if (depth == 0) return PRIMITIVES[random.nextInt(PRIMITIVES.length)];
        Model child = randomModel(random, depth - 1);
        int blocks = random.nextInt(12) == 0 ? 0 : random.nextInt(1, 7);
        switch (random.nextInt(4)) {
            case 0 -> {
                return child.blocks(Datatype.contiguous(blocks, child.type), new long[] {blocks}, new long[] {0});
            }
            case 1 -> {
                long length = random.nextInt(4);
                long stride = random.nextInt(6);
                return child.blocks(
                        Datatype.vector(blocks, length, stride, child.type),
                        LongStream.generate(() -> length).limit(blocks).toArray(),
                        LongStream.range(0, blocks).map(i -> i * stride).toArray());
            }
            case 2 -> {
                long[] lengths = random.longs(blocks, 0, depth == 1 ? 10 : 3).toArray();
                long[] starts = random.longs(blocks, 0, 16).toArray();
                return child.blocks(Datatype.indexed(lengths, starts, child.type), lengths, starts);
            }
            default -> {
                int extent = random.nextInt(1, 2 * child.extent + 2);
                return new Model(Datatype.resized(child.type, extent), child.offsets, extent);
            }
        }
    }

    private static byte[] randomBytes(SplittableRandom random, int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }
}
