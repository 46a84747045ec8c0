package dev.gatun.transport.tcp;

import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Member;
import dev.gatun.transport.spi.Transport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** One of two ranks, with a bare transport that listens on loopback only. */
final class Rank implements Member, AutoCloseable {
    private static final MemorySegment PAYLOAD = Arena.ofAuto().allocate(Frame.MAX_PAYLOAD_BYTES);

    final Recorder recorder = new Recorder();
    final TcpDevice device;
    final Transport transport;

    private final int rank;
    private final byte[] secret;
    private final boolean singleHost;
    private final Settings settings;
    private boolean closed;

    Rank(int rank, byte[] secret, boolean singleHost, Settings settings) {
        this.rank = rank;
        this.secret = secret.clone();
        this.singleHost = singleHost;
        this.settings = singleHost ? settings : settings.with("network", "127.0.0.1");
        device = new TcpDevice(this);
        transport = device.openTransport(rank, 2, 2, recorder);
    }

    InetSocketAddress endpoint() {
        return device.switchboard.endpoints().getFirst();
    }

    /** Tells this rank that the other may be at any of {@code endpoints}. */
    void introduce(List<InetSocketAddress> endpoints) {
        int transportId = Address.fromBytes(transport.address()).transportId();
        transport.connect(rank, rank, transport.address());
        transport.connect(1 - rank, 1 - rank, new Address(transportId, endpoints).toBytes());
    }

    boolean trySend(long number, int length) {
        return transport.trySend(1 - rank, 1, number, 0, 0, PAYLOAD, 0, length);
    }

    void send(long number) {
        while (!trySend(number, 8)) {
            transport.poll();
        }
    }

    void pollUntil(BooleanSupplier done) {
        while (!done.getAsBoolean()) {
            if (Thread.currentThread().isInterrupted()) {
                throw new AssertionError("timed out; links down: " + recorder.linksDown);
            }
            if (transport.poll() == 0) {
                transport.sleep(2_000_000);
            }
        }
    }

    /** {@return the numbers of the first {@code count} messages, once they have come} */
    List<Long> receive(int count) {
        pollUntil(() -> recorder.messages.size() >= count || !recorder.linksDown.isEmpty());
        return recorder.messages.stream().map(Recorder.Message::word0).toList();
    }

    String awaitLinkDown() {
        pollUntil(() -> !recorder.linksDown.isEmpty());
        return recorder.linksDown.getFirst();
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public int size() {
        return 2;
    }

    @Override
    public boolean isSingleHost() {
        return singleHost;
    }

    @Override
    public byte[] secret() {
        return secret.clone();
    }

    @Override
    public Optional<InetAddress> localAddress() {
        return Optional.empty();
    }

    @Override
    public Settings settings() {
        return settings;
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            transport.close();
            device.close();
        }
    }
}
