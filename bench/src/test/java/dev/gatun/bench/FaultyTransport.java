package dev.gatun.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.gatun.transport.Job;
import dev.gatun.transport.spi.Device;
import dev.gatun.transport.spi.Member;
import dev.gatun.transport.spi.Transport;
import dev.gatun.transport.spi.TransportProvider;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.concurrent.Callable;
import java.util.function.Predicate;

/** Puts a fault between Gatun and a real transport. */
final class FaultyTransport {
    static final int DAMAGED_BYTE = 301;

    /** Stands in for every call to the provider, its devices and their transports. */
    interface Fault {
        Object intercept(Call call) throws Exception;
    }

    /** A call by {@code rank}, which is -1 before a device is open. Changes to the arguments reach the transport. */
    @SuppressWarnings("ArrayRecordComponent") // The very array that the call is made with.
    record Call(int rank, String method, Object[] args, Callable<Object> real) {
        private static final int PAYLOAD = 5;
        private static final int OFFSET = 6;
        private static final int LENGTH = 7;

        Object proceed() throws Exception {
            return real.call();
        }

        boolean isSend() {
            return method.equals("trySend");
        }

        int peer() {
            return (int) args[0];
        }

        /** Flips a bit of a message's payload, if it is long enough, and leaves the sender's own copy alone. */
        void damage() {
            if ((int) args[LENGTH] > DAMAGED_BYTE) {
                byte[] copy = ((MemorySegment) args[PAYLOAD])
                        .asSlice((long) args[OFFSET], (int) args[LENGTH])
                        .toArray(JAVA_BYTE);
                copy[DAMAGED_BYTE] ^= 1;
                args[PAYLOAD] = MemorySegment.ofArray(copy);
                args[OFFSET] = 0L;
            }
        }
    }

    private FaultyTransport() {}

    /** {@return the installed transport of that name, with the fault} */
    static TransportProvider of(String name, Fault fault) {
        TransportProvider real = Job.installedTransports().stream()
                .filter(provider -> provider.name().equals(name))
                .findFirst()
                .orElseThrow();
        return wrap(TransportProvider.class, real, -1, fault);
    }

    /** {@return TCP, except that one bit of byte {@value #DAMAGED_BYTE} flips in the chosen messages} */
    static TransportProvider corruptingTcp(Predicate<Call> chosen) {
        return of("tcp", call -> {
            if (call.isSend() && chosen.test(call)) {
                call.damage();
            }
            return call.proceed();
        });
    }

    private static <T> T wrap(Class<T> type, T real, int rank, Fault fault) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (_, method, args) -> {
            try {
                return switch (fault.intercept(
                        new Call(rank, method.getName(), args, () -> method.invoke(real, args)))) {
                    case Device device -> wrap(Device.class, device, ((Member) args[0]).rank(), fault);
                    case Transport transport -> wrap(Transport.class, transport, rank, fault);
                    case null -> null;
                    case Object other -> other;
                };
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }));
    }
}
