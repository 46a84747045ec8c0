package dev.gatun.collectives.schedule;

/** The patterns that algorithms are put together from, all writing to one pass. */
record Patterns(Placement placement, Pass pass, Binomial binomial, Hypercube cube, Shifts shifts, KaryTree kary) {
    static Patterns of(Placement placement) {
        Pass pass = new Pass(placement.size());
        return new Patterns(
                placement,
                pass,
                new Binomial(pass),
                new Hypercube(pass, placement.size()),
                new Shifts(pass),
                new KaryTree(pass));
    }

    Group everyone() {
        return placement.everyone;
    }

    int rank() {
        return placement.everyone.self();
    }
}
