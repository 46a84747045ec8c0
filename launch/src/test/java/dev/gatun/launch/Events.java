package dev.gatun.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.spi.Bootstrap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;

/** What a bootstrap has reported. */
public final class Events implements Bootstrap.Listener {
    public final CompletableFuture<GatunException> failure = new CompletableFuture<>();
    public final BlockingQueue<String> notices = new LinkedBlockingQueue<>();

    public static Events of(Bootstrap bootstrap) {
        Events events = new Events();
        bootstrap.listen(events);
        return events;
    }

    @Override
    public void onFailure(GatunException cause) {
        failure.complete(cause);
    }

    @Override
    public void onNotice(int source, byte[] notice) {
        notices.add(source + ":" + new String(notice, UTF_8));
    }
}
