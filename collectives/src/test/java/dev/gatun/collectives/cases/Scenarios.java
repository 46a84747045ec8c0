package dev.gatun.collectives.cases;

import dev.gatun.collectives.Collective;
import dev.gatun.collectives.Tree;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Draws scenarios from a seed. */
public final class Scenarios {
    public static final String AUTO = "auto";

    private final int ranks;
    private final SplittableRandom random;

    public Scenarios(int ranks, long seed) {
        this.ranks = ranks;
        random = new SplittableRandom(seed * 1009 + ranks);
    }

    /** {@return auto, which is shared_memory where that can run, and every algorithm that passes messages} */
    public static List<String> algorithmsOf(Collective collective) {
        return Stream.concat(Stream.of(AUTO), collective.algorithms().stream())
                .filter(name -> !name.equals("shared_memory"))
                .toList();
    }

    public static boolean reduces(Collective collective) {
        return collective.name().contains("REDUCE") || collective.name().contains("SCAN");
    }

    public static boolean keepsOrder(Collective collective, String algorithm) {
        return !reduces(collective) || !List.of("ring", "recursive_halving").contains(algorithm);
    }

    public static List<Content> contentsFor(Collective collective, String algorithm) {
        return Stream.of(Content.values())
                .filter(content -> content.op.isCommutative() || keepsOrder(collective, algorithm))
                .toList();
    }

    /** {@return that many scenarios for every algorithm of every collective} */
    public List<Scenario> ofEveryAlgorithm(int each, int maxBytes) {
        List<Scenario> all = new ArrayList<>();
        for (Collective collective : Collective.values()) {
            for (String algorithm : algorithmsOf(collective)) {
                all.addAll(of(collective, algorithm, each, maxBytes));
            }
        }
        return all;
    }

    /** {@return that many scenarios for every collective that has the algorithm} */
    public List<Scenario> ofEveryCollective(String algorithm, int each, int maxBytes) {
        return Stream.of(Collective.values())
                .filter(collective -> algorithmsOf(collective).contains(algorithm))
                .flatMap(collective -> of(collective, algorithm, each, maxBytes).stream())
                .toList();
    }

    /** Sizes run from {@code maxBytes} down to nothing, evenly on a logarithmic scale. */
    public List<Scenario> of(Collective collective, String algorithm, int scenarios, int maxBytes) {
        List<Content> contents = contentsFor(collective, algorithm);
        List<Scenario> drawn = new ArrayList<>();
        for (int i = 0; i < scenarios; i++) {
            Content content = contents.get(random.nextInt(contents.size()));
            double share = 1 - (i + random.nextDouble() * (i == 0 ? 0.1 : 1)) / scenarios;
            int count = (int) Math.pow(1 + (double) maxBytes / content.elementBytes(), share) - 1;
            drawn.add(one(collective, algorithm, content, random.nextInt(ranks), count, random.nextBoolean()));
        }
        return drawn;
    }

    public Scenario one(
            Collective collective, String algorithm, Content content, int root, int count, boolean inPlace) {
        Tree tree = new Tree(random.nextInt(1, ranks + 2), random.nextBoolean());
        return new Scenario(new Scenario.Spec(
                collective, algorithm, content, ranks, root, count, inPlace, tree, random.nextLong()));
    }
}
