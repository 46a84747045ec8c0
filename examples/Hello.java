import dev.gatun.collectives.Buffer;
import dev.gatun.collectives.Communicator;
import dev.gatun.collectives.Op;

void main() {
    try (var world = Communicator.open()) {
        int rank = world.rank(), size = world.size();
        int[] mine = {rank * rank}, theirs = new int[1];
        world.sendReceive(Buffer.of(mine), (rank + 1) % size, 0, Buffer.of(theirs), Communicator.ANY_SOURCE, 0);
        int total = world.allreduce(theirs[0], Op.SUM);
        IO.println("rank " + rank + " of " + size + " got " + theirs[0] + "; the sum is " + total);
    }
}
