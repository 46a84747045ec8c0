package dev.gatun.transport;

import dev.gatun.transport.spi.Bootstrap;
import dev.gatun.transport.spi.Limits;
import dev.gatun.transport.spi.Probe;
import dev.gatun.transport.spi.TransportProvider;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Gives each pair of ranks the best transport they have in common. Both sides come to the same answer. */
final class Selection {
    private static final String AUTO = Settings.TRANSPORT.defaultText();

    private record Domain(String name, boolean sharesMemory) {}

    /** A rank's usable transports, best first. */
    private record Card(int version, Machine machine, Map<String, Domain> domains) {}

    private final Settings settings;
    private final int rank;
    private final List<TransportProvider> providers;
    private final Map<String, Probe> probes = new LinkedHashMap<>();
    private final List<Card> cards;
    private final String[] chosen;
    private final int[] hosts;

    Selection(List<TransportProvider> providers, Settings settings, int rank, int size, Exchange exchange) {
        this.settings = settings;
        this.rank = rank;
        this.providers = providers.stream()
                .sorted(Comparator.comparingInt(TransportProvider::priority).reversed())
                .toList();
        int[] everyone = IntStream.range(0, size).toArray();
        // Most jobs agree on their best transport, and then no other library is even loaded.
        List<Card> best = SetUpStep.run(exchange, everyone, out -> writeCard(out, false), Selection::readCard);
        checkVersions(best);
        cards = best.stream().allMatch(card -> card.domains.equals(best.getFirst().domains))
                ? best
                : SetUpStep.run(exchange, everyone, out -> writeCard(out, true), Selection::readCard);
        chosen = choose();
        hosts = groupByMemory();
    }

    private void writeCard(DataOutputStream out, boolean all) throws IOException {
        Map<String, Probe.Usable> usable = new LinkedHashMap<>();
        for (TransportProvider provider : candidates()) {
            if ((all || usable.isEmpty())
                    && probes.computeIfAbsent(provider.name(), _ -> provider.probe(settings))
                            instanceof Probe.Usable probe) {
                usable.put(provider.name(), probe);
            }
        }
        if (usable.isEmpty()) {
            throw new GatunException(
                    probes.isEmpty() ? "no transport is on the class path; add dev.gatun:transport-shm" : unusable());
        }
        out.writeInt(Bootstrap.PROTOCOL_VERSION);
        Machine.here().write(out);
        out.writeByte(usable.size());
        for (Map.Entry<String, Probe.Usable> entry : usable.entrySet()) {
            out.writeUTF(entry.getKey());
            out.writeUTF(entry.getValue().domain());
            out.writeBoolean(entry.getValue().limits().access() == Limits.Access.MAPPED);
        }
    }

    private static Card readCard(DataInputStream in) throws IOException {
        int version = in.readInt();
        if (version != Bootstrap.PROTOCOL_VERSION) {
            return new Card(version, Machine.here(), Map.of());
        }
        Card card = new Card(version, Machine.read(in), new LinkedHashMap<>());
        for (int count = in.readByte(); count > 0; count--) {
            card.domains.put(in.readUTF().intern(), new Domain(in.readUTF(), in.readBoolean()));
        }
        return card;
    }

    private static void checkVersions(List<Card> cards) {
        for (int peer = 0; peer < cards.size(); peer++) {
            if (cards.get(peer).version != Bootstrap.PROTOCOL_VERSION) {
                throw new PeerFailedException(
                        peer,
                        "speaks Gatun protocol " + cards.get(peer).version + " and this rank speaks "
                                + Bootstrap.PROTOCOL_VERSION + "; run the same release on every rank");
            }
        }
    }

    private List<TransportProvider> candidates() {
        String wanted = settings.get(Settings.TRANSPORT);
        if (wanted.equals(AUTO)) {
            return providers;
        }
        List<String> names = new ArrayList<>(List.of(AUTO));
        providers.forEach(provider -> names.add(provider.name()));
        if (!names.contains(wanted)) {
            throw new GatunException("there is no transport '" + wanted + "'; " + Spelling.suggestion(wanted, names));
        }
        return List.of(provider(wanted));
    }

    private String unusable() {
        return probes.entrySet().stream()
                .filter(entry -> entry.getValue() instanceof Probe.Unusable)
                .map(entry -> entry.getKey() + " is unusable: " + ((Probe.Unusable) entry.getValue()).reason())
                .collect(Collectors.joining("; "));
    }

    private String[] choose() {
        Map<String, Domain> mine = cards.get(rank).domains;
        String[] names = new String[cards.size()];
        for (int peer = 0; peer < names.length; peer++) {
            Map<String, Domain> theirs = cards.get(peer).domains;
            int other = peer;
            names[peer] = mine.keySet().stream()
                    .filter(name -> Objects.equals(mine.get(name), theirs.get(name)))
                    .findFirst()
                    .orElseThrow(() -> new GatunException("no transport reaches from rank " + rank + ", which has "
                            + mine.keySet() + ", to rank " + other + ", which has " + theirs.keySet() + "; "
                            + Settings.TRANSPORT.variable() + "=auto or tcp works across hosts. " + unusable()));
        }
        // A rank talks to itself over a transport it needs anyway, so that it has only one to sleep on.
        names[rank] = mine.keySet().stream()
                .filter(name -> IntStream.range(0, names.length).anyMatch(p -> p != rank && names[p].equals(name)))
                .findFirst()
                .orElse(names[rank]);
        return names;
    }

    private int[] groupByMemory() {
        Map<Domain, Integer> firstRanks = new HashMap<>();
        int[] firsts = new int[cards.size()];
        for (int peer = 0; peer < firsts.length; peer++) {
            Domain best = cards.get(peer).domains.values().iterator().next();
            int self = peer;
            firsts[peer] = best.sharesMemory ? firstRanks.computeIfAbsent(best, _ -> self) : peer;
        }
        return firsts;
    }

    String transportTo(int peer) {
        return chosen[peer];
    }

    String explain(int peer) {
        if (!settings.get(Settings.TRANSPORT).equals(AUTO)) {
            return "asked for by name";
        }
        List<String> passedOver = new ArrayList<>();
        for (Map.Entry<String, Probe> entry : probes.entrySet()) {
            String name = entry.getKey();
            if (name.equals(chosen[peer])) {
                break;
            }
            passedOver.add(
                    entry.getValue() instanceof Probe.Unusable unusable
                            ? name + " is unusable here (" + unusable.reason() + ")"
                            : !cards.get(peer).domains.containsKey(name)
                                    ? name + " is unusable on rank " + peer
                                    : name + (peer == rank ? " reaches no other rank" : " does not reach it"));
        }
        return passedOver.isEmpty() ? "the best transport" : String.join("; ", passedOver);
    }

    /** {@return the providers that some peer needs, best first} */
    List<TransportProvider> needed() {
        List<String> names = List.of(chosen);
        return providers.stream()
                .filter(provider -> names.contains(provider.name()))
                .toList();
    }

    private TransportProvider provider(String name) {
        return providers.stream()
                .filter(provider -> provider.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    int hostOf(int peer) {
        return hosts[peer];
    }

    Machine machine() {
        return cards.get(rank).machine;
    }

    List<Machine> machines() {
        return cards.stream().map(Card::machine).toList();
    }
}
