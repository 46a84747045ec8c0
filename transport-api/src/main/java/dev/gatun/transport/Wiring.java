package dev.gatun.transport;

import dev.gatun.transport.spi.Limits;
import dev.gatun.transport.spi.Receiver;
import dev.gatun.transport.spi.Transport;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;

/** Opens the transports of a new channel and connects them to the other members'. */
final class Wiring {
    private record Card(long channelId, boolean allDeviceAtomics, Map<String, byte[]> addresses) {}

    private final Job job;
    private final int[] jobRanks;
    private final int rank;
    private final Map<String, Transport> transports = new LinkedHashMap<>();
    private final Map<String, Link> links = new LinkedHashMap<>();

    Wiring(Job job, int[] jobRanks, int rank) {
        this.job = job;
        this.jobRanks = jobRanks;
        this.rank = rank;
    }

    /** Fills in {@code routes}. Returns the channel's links. */
    Link[] connect(Exchange members, Receiver receiver, Route[] routes) {
        Exchange exchange = mine -> allgatherOrAbort(members, mine);
        try {
            List<Card> cards = SetUpStep.run(exchange, jobRanks, out -> open(receiver, out), Wiring::readCard);
            // The second round keeps anyone from sending, or leaving, before all are connected.
            SetUpStep.run(exchange, jobRanks, _ -> introduce(cards, routes), _ -> true);
            return links.values().toArray(Link[]::new);
        } catch (RuntimeException e) {
            for (Transport transport : transports.values()) {
                transport.halt();
                transport.close();
            }
            throw e;
        }
    }

    /** The other members would wait for ever for one that gave up, as an interrupted thread does. */
    private List<byte[]> allgatherOrAbort(Exchange members, byte[] mine) {
        try {
            return members.allgather(mine);
        } catch (RuntimeException e) {
            job.abort(e);
            throw e;
        }
    }

    private void open(Receiver receiver, DataOutputStream out) throws IOException {
        Map<String, Integer> reached = new LinkedHashMap<>();
        for (int jobRank : jobRanks) {
            reached.merge(job.transportTo(jobRank), 1, Integer::sum);
        }
        reached.forEach((name, count) ->
                transports.put(name, job.device(name).openTransport(rank, jobRanks.length, count, receiver)));
        out.writeLong(ThreadLocalRandom.current().nextLong());
        out.writeBoolean(transports.size() == 1
                && transports.values().iterator().next().limits().atomics() != Limits.Atomics.NONE);
        out.writeByte(transports.size());
        for (Map.Entry<String, Transport> transport : transports.entrySet()) {
            out.writeUTF(transport.getKey());
            Records.writeBytes(out, transport.getValue().address());
        }
    }

    private static Card readCard(DataInputStream in) throws IOException {
        Card card = new Card(in.readLong(), in.readBoolean(), new HashMap<>());
        for (int count = in.readByte(); count > 0; count--) {
            card.addresses.put(in.readUTF(), Records.readBytes(in));
        }
        return card;
    }

    private void introduce(List<Card> cards, Route[] routes) {
        for (int peer = 0; peer < jobRanks.length; peer++) {
            String name = job.transportTo(jobRanks[peer]);
            byte[] address = Objects.requireNonNull(cards.get(peer).addresses.get(name));
            Objects.requireNonNull(transports.get(name)).connect(peer, jobRanks[peer], address);
        }
        transports.forEach((name, transport) -> links.put(name, new Link(name, transport, job.memory(), job.events())));
        // A device's atomics are only atomic with each other, so either every rank uses them or none does.
        boolean allDeviceAtomics = cards.stream().allMatch(Card::allDeviceAtomics);
        for (int peer = 0; peer < jobRanks.length; peer++) {
            Link link = Objects.requireNonNull(links.get(job.transportTo(jobRanks[peer])));
            boolean deviceAtomics = allDeviceAtomics || link.limits.atomics() == Limits.Atomics.COHERENT;
            routes[peer] = new Route(peer, jobRanks[peer], link, cards.get(peer).channelId, deviceAtomics);
            routes[peer].ownsArea = rank < peer;
            job.events().connected(job, jobRanks[peer]);
        }
    }
}
