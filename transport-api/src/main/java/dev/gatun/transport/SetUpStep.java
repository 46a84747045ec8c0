package dev.gatun.transport;

import java.util.ArrayList;
import java.util.List;

/** One round of set-up. If it fails on any member it fails on all, with that member's reason, so none waits on. */
final class SetUpStep {
    private static final int LONGEST_REASON = 4000;

    private SetUpStep() {}

    /** {@return what {@code reader} makes of what each member's {@code step} wrote} */
    static <T> List<T> run(Exchange exchange, int[] jobRanks, Records.Writer step, Records.Reader<T> reader) {
        RuntimeException failure = null;
        byte[] mine;
        try {
            mine = Records.encode(out -> {
                out.writeBoolean(true);
                step.write(out);
            });
        } catch (RuntimeException e) {
            failure = e;
            String reason = e instanceof GatunException ? String.valueOf(e.getMessage()) : e.toString();
            mine = Records.encode(out -> {
                out.writeBoolean(false);
                out.writeUTF(reason.substring(0, Math.min(reason.length(), LONGEST_REASON)));
            });
        }
        List<byte[]> all = exchange.allgather(mine);
        if (failure != null) {
            throw failure;
        }
        List<T> results = new ArrayList<>(all.size());
        for (byte[] bytes : all) {
            int jobRank = jobRanks[results.size()];
            results.add(Records.decode("set-up record", bytes, in -> {
                if (!in.readBoolean()) {
                    throw new PeerFailedException(jobRank, "could not start: " + in.readUTF());
                }
                return reader.read(in);
            }));
        }
        return results;
    }
}
