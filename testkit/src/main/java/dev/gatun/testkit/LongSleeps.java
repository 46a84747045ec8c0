package dev.gatun.testkit;

import dev.gatun.transport.spi.Device;
import dev.gatun.transport.spi.Transport;
import dev.gatun.transport.spi.TransportProvider;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** Stretches one thread's sleeps, so that a lost wake-up is not hidden by the channel's short time-outs. */
final class LongSleeps {
    static final Duration SLEEP = Duration.ofSeconds(40);

    final CountDownLatch asleep = new CountDownLatch(1);
    volatile @Nullable Thread sleeper;

    TransportProvider wrap(TransportProvider provider) {
        return wrap(TransportProvider.class, provider);
    }

    private <T> T wrap(Class<T> type, T target) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (_, method, args) -> {
            if (method.getName().equals("sleep") && sleeper == Thread.currentThread()) {
                args[0] = SLEEP.toNanos();
                asleep.countDown();
            }
            try {
                Object result = method.invoke(target, args);
                return switch (method.getName()) {
                    case "open" -> wrap(Device.class, (Device) result);
                    case "openTransport" -> wrap(Transport.class, (Transport) result);
                    default -> result;
                };
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }));
    }
}
