import dev.gatun.collectives.Buffer;
import dev.gatun.collectives.Communicator;
import dev.gatun.collectives.Datatype;

// A halo exchange with a strided type: gatun run -n 3 examples/Halo.java
// The Game of Life on a torus, of which each rank owns 8 columns. A glider crosses from rank to rank.

static final int ROWS = 20;
static final int OWNED = 8;
/** A row holds a copy of the left neighbour's last cell, this rank's cells, and the right neighbour's first. */
static final int WIDTH = OWNED + 2;

void main() {
    try (var world = Communicator.open()) {
        int left = Math.floorMod(world.rank() - 1, world.size());
        int right = (world.rank() + 1) % world.size();

        int[] grid = new int[ROWS * WIDTH];
        if (world.rank() == 0) {
            grid[2] = grid[WIDTH + 3] = grid[2 * WIDTH + 1] = grid[2 * WIDTH + 2] = grid[2 * WIDTH + 3] = 1;
        }

        // A column is one cell of each row, and the next column starts one cell on.
        Datatype column = Datatype.resized(Datatype.vector(ROWS, 1, WIDTH, Datatype.INT32), Integer.BYTES);
        Buffer columns = Buffer.of(grid, column);

        for (int generation = 0; generation < 60; generation++) {
            world.sendReceive(columns.slice(OWNED, 1), right, 0, columns.slice(0, 1), left, 0);
            world.sendReceive(columns.slice(1, 1), left, 1, columns.slice(OWNED + 1, 1), right, 1);
            advance(grid);
        }

        for (int row = 0; row < ROWS; row++) {
            for (int x = 0; x < OWNED; x++) {
                if (grid[row * WIDTH + 1 + x] == 1) {
                    IO.println("row " + row + ", column " + (world.rank() * OWNED + x));
                }
            }
        }
    }
}

void advance(int[] grid) {
    int[] old = grid.clone();
    for (int row = 0; row < ROWS; row++) {
        for (int x = 1; x <= OWNED; x++) {
            int alive = 0;
            for (int near = row - 1; near <= row + 1; near++) {
                int cell = Math.floorMod(near, ROWS) * WIDTH + x;
                alive += old[cell - 1] + old[cell] + old[cell + 1];
            }
            grid[row * WIDTH + x] = alive == 3 + old[row * WIDTH + x] || alive == 3 ? 1 : 0;
        }
    }
}
