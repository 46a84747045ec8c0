package dev.gatun.bench;

import dev.gatun.transport.Job;
import dev.gatun.transport.spi.Device;
import dev.gatun.transport.spi.Transport;
import dev.gatun.transport.spi.TransportProvider;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;

/** TCP over loopback, except that one bit of byte {@value #DAMAGED_BYTE} flips in every payload that long. */
final class CorruptingTransport {
    static final int DAMAGED_BYTE = 301;

    private static final int PAYLOAD = 5;
    private static final int OFFSET = 6;
    private static final int LENGTH = 7;

    private CorruptingTransport() {}

    static TransportProvider create() {
        return wrap(
                TransportProvider.class,
                Job.installedTransports().stream()
                        .filter(provider -> provider.name().equals("tcp"))
                        .findFirst()
                        .orElseThrow());
    }

    private static <T> T wrap(Class<T> type, T real) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (_, method, args) -> {
            if (method.getName().equals("trySend") && (int) args[LENGTH] > DAMAGED_BYTE) {
                byte[] copy = ((MemorySegment) args[PAYLOAD])
                        .asSlice((long) args[OFFSET], (int) args[LENGTH])
                        .toArray(ValueLayout.JAVA_BYTE);
                copy[DAMAGED_BYTE] ^= 1;
                args[PAYLOAD] = MemorySegment.ofArray(copy);
                args[OFFSET] = 0L;
            }
            try {
                return switch (method.invoke(real, args)) {
                    case Device device -> wrap(Device.class, device);
                    case Transport transport -> wrap(Transport.class, transport);
                    case null -> null;
                    case Object other -> other;
                };
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }));
    }
}
