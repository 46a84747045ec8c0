package dev.gatun.transport.verbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gatun.transport.Job;
import dev.gatun.transport.RemoteKey;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Device;
import dev.gatun.transport.spi.Limits;
import dev.gatun.transport.spi.SharedHeap;
import dev.gatun.transport.spi.TransportProvider;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeviceLimitsTest {
    private static final long GIB = 1L << 30;

    @ParameterizedTest
    @CsvSource({"256,188", "101,64", "96,64", "48,16", "20,0"})
    void aSmallInlineLimitIsFoundAndUsed(int deviceBytes, int payloadBytes) {
        StrictFabric fabric = new StrictFabric(Model.roce().with(model -> model.inlineBytes = deviceBytes));
        Jobs.run(fabric, 2, end -> {
            assertThat(end.channel.limits(0).maxInlineBytes()).isEqualTo(payloadBytes);
            end.useEverything();
        });
        assertThat(fabric.inlined > 0).isEqualTo(payloadBytes > 0);
    }

    @Test
    void unequalAdaptersKeepToTheWeakerOnesLimits() {
        Model strong = Model.roce().with(model -> model.gids = Model.meagre().gids);
        Jobs.run(new StrictFabric(rank -> List.of(rank == 0 ? Model.meagre() : strong)), 3, end -> {
            assertThat(end.channel.limits(0).atomics()).isEqualTo(Limits.Atomics.NONE);
            assertThat(end.channel.limits(0).maxTransferBytes()).isEqualTo(20_000);
            end.useEverything();
        });
    }

    @Test
    void aDeviceTooSmallForTheJobSaysSo() {
        StrictFabric fabric = new StrictFabric(Model.meagre().with(model -> model.completions = 16));
        assertThatThrownBy(() -> Jobs.run(fabric, 3, _ -> {})).hasMessageContaining("too few for 3 peers");
    }

    /** The limits stop the device's opening, a connection, and a user's buffer. */
    @ParameterizedTest
    @CsvSource({"16,32", "64,275", "1024,2048"})
    void aLowLockedMemoryLimitIsReportedWithTheNeedAndTheFix(long limitKib, long neededKib) {
        StrictFabric fabric = new StrictFabric(Model.roce());
        fabric.lockedMemoryLimit = OptionalLong.of(limitKib * 1024);
        assertThatThrownBy(() -> Jobs.run(fabric, 2, end -> {
                    end.send(1 - end.rank, 1, 8);
                    end.channel.register(end.job.allocate(2 << 20));
                }))
                .hasMessageContainingAll(
                        "ibv_reg_mr", "limit is " + limitKib + " KiB", "needs " + neededKib + " KiB", "ulimit -l");
    }

    @Test
    void aDefaultLockedMemoryLimitHoldsSeveralBusyChannels() {
        StrictFabric fabric = new StrictFabric(Model.roce());
        fabric.lockedMemoryLimit = OptionalLong.of(8 << 20);
        Jobs.run(fabric, 4, first -> {
            for (int channel = 0; channel < 6; channel++) {
                Jobs.End end = new Jobs.End(first.job);
                IntStream.range(0, 4).forEach(peer -> end.send(peer, 20, Message.MAX_PAYLOAD_BYTES));
                IntStream.range(0, 4).forEach(peer -> end.awaitTotal(peer, 20));
            }
        });
    }

    @Test
    void freeingABufferEndsItsRegistrationAndItsSuccessorGetsItsOwn() {
        StrictFabric fabric = new StrictFabric(Model.roce());
        fabric.lockedMemoryLimit = OptionalLong.of(2 << 20);
        Jobs.run(fabric, 1, end -> {
            MemorySegment source = end.job.allocate(8);
            RemoteKey key = end.expose(source, 0);
            Set<Integer> keys = new HashSet<>();
            for (long round = 0; round < 8; round++) {
                MemorySegment copy = end.job.allocate(1 << 20);
                source.set(JAVA_LONG, 0, round);
                end.channel.get(copy.asSlice(0, 8), key, 0);
                end.channel.flush();
                assertThat(copy.get(JAVA_LONG, 0)).isEqualTo(round);
                fabric.contexts.getFirst().regions.forEach((handle, region) -> {
                    if (region.address() == copy.address()) {
                        keys.add(handle);
                    }
                });
                end.job.free(copy);
            }
            assertThat(keys).hasSize(8);
        });
    }

    @Test
    void aRegionOfFiveGibibytesIsReachedToItsEnd(@TempDir Path directory) {
        StrictFabric fabric = new StrictFabric(Model.roce());
        Job.runThreads(1, Settings.defaults(), List.of(withSparseHeap(fabric.provider(), directory)), job -> {
            Jobs.End end = new Jobs.End(job);
            MemorySegment huge = job.allocate(5 * GIB);
            MemorySegment word = job.allocate(8).fill((byte) 7);
            RemoteKey key = end.expose(huge, 0);
            assertThat(fabric.contexts.getFirst().registeredBytes()).isGreaterThan(5 * GIB);
            end.channel.put(word, key, 5 * GIB - 8);
            end.channel.flush();
            end.channel.get(huge.asSlice(4 * GIB + 8, 8), key, 5 * GIB - 8);
            end.channel.flush();
            assertThat(huge.get(JAVA_LONG, 4 * GIB + 8)).isEqualTo(word.get(JAVA_LONG, 0));
            assertThat(end.channel.paths().direct()).isEqualTo(16);
        });
        fabric.verify();
    }

    @Test
    void aRegionPastTheDevicesLimitIsRefusedWithTheLimit() {
        StrictFabric fabric = new StrictFabric(Model.roce().with(model -> model.regionBytes = 1 << 20));
        assertThatThrownBy(() -> Jobs.run(fabric, 1, end -> end.channel.register(end.job.allocate(2 << 20))))
                .hasMessageContaining("at most 1024 KiB in one region");
    }

    /** {@return a provider whose library memory is sparse files, so that untouched pages cost nothing} */
    private static TransportProvider withSparseHeap(TransportProvider provider, Path directory) {
        SharedHeap heap = proxy(SharedHeap.class, (_, _, arguments) -> {
            Path path = Files.createTempFile(directory, "heap", "");
            try (FileChannel file = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
                return file.map(FileChannel.MapMode.READ_WRITE, 0, (long) arguments[0], (Arena) arguments[1]);
            }
        });
        return proxy(TransportProvider.class, (_, method, arguments) -> {
            Object result = method.invoke(provider, arguments);
            return result instanceof Device device
                    ? proxy(
                            Device.class,
                            (_, call, values) -> call.getName().equals("sharedHeap")
                                    ? Optional.of(heap)
                                    : call.invoke(device, values))
                    : result;
        });
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }
}
