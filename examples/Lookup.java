import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gatun.transport.Channel;
import dev.gatun.transport.Job;
import dev.gatun.transport.Region;
import dev.gatun.transport.RemoteKey;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.Optional;

// A one-sided key-value store, on transport-api alone: gatun run -n 3 examples/Lookup.java
// One hash table is spread over the ranks. Any rank reads and writes any slot, and the owner runs no code for it.
// A slot is a key (0 while it is free), the value's length and the value.
final class Lookup {
    static final int SLOTS_PER_RANK = 16;
    static final int SLOT_BYTES = 64;

    void main() {
        try (Job job = Job.join();
                Channel channel = job.openChannel()) {
            ByteBuf shard = job.allocateByteBuf(SLOTS_PER_RANK * SLOT_BYTES);
            ByteBuf scratch = job.allocateByteBuf(SLOT_BYTES);
            try (Region region = channel.register(shard)) {
                var table = new Table(channel, job.allgatherKeys(region.key()), scratch);

                table.insert(48L * (job.rank() + 1), "greetings from rank " + job.rank());
                job.barrier();

                long next = 48L * ((job.rank() + 1) % job.size() + 1);
                for (long key : List.of(next, 7L)) {
                    String value = table.find(key).orElse("absent");
                    IO.println("rank " + job.rank() + ", key " + key + ": " + value);
                }
                // A shard must stay open until nobody needs it.
                job.barrier();
            } finally {
                shard.release();
                scratch.release();
            }
        }
    }

    /** Open addressing. Keys are not 0, and a barrier separates inserting from finding. */
    record Table(Channel channel, List<RemoteKey> shards, ByteBuf scratch) {
        void insert(long key, String value) {
            byte[] text = value.getBytes(UTF_8);
            if (text.length > SLOT_BYTES - Long.BYTES - Integer.BYTES) {
                throw new IllegalArgumentException("too long for a slot: " + value);
            }
            scratch.clear().writeInt(text.length).writeBytes(text);
            for (long slot = key; slot < key + capacity(); slot++) {
                long found = channel.compareSwap(shard(slot), offset(slot), 0, key);
                if (found == 0 || found == key) {
                    channel.put(scratch, shard(slot), offset(slot) + Long.BYTES);
                    channel.flush();
                    return;
                }
            }
            throw new IllegalStateException("the table is full");
        }

        Optional<String> find(long key) {
            for (long slot = key; slot < key + capacity(); slot++) {
                channel.get(scratch.clear(), shard(slot), offset(slot), SLOT_BYTES);
                channel.flush();
                // Atomics use the machine's byte order, and a ByteBuf's default is big-endian.
                long found = scratch.readLongLE();
                if (found == key) {
                    return Optional.of(scratch.readString(scratch.readInt(), UTF_8));
                } else if (found == 0) {
                    break;
                }
            }
            return Optional.empty();
        }

        int capacity() {
            return shards.size() * SLOTS_PER_RANK;
        }

        RemoteKey shard(long slot) {
            return shards.get(Math.floorMod(slot, capacity()) / SLOTS_PER_RANK);
        }

        long offset(long slot) {
            return (long) Math.floorMod(slot, SLOTS_PER_RANK) * SLOT_BYTES;
        }
    }
}
