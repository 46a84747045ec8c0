package dev.gatun.collectives.reduce;

import dev.gatun.collectives.Op;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A user's function. It works on copies, so it can rely on alignment, need not care that the output is also an input,
 * and cannot damage a peer's buffer.
 */
final class UserKernel extends Kernel {
    private static final long BLOCK_BYTES = 8192;
    private static final int RECENT = 16;

    /** The kernels made last. Entries are immutable, so a race only makes a spare one. */
    private static final @Nullable UserKernel[] KERNELS = new UserKernel[RECENT];

    private static final ThreadLocal<Workspace> WORKSPACE = ThreadLocal.withInitial(Workspace::new);

    private static int nextKernel;

    private final Op.Function function;
    private final long blockElements;

    private UserKernel(Op.Function function, boolean commutative, long elementBytes) {
        super(elementBytes, commutative);
        this.function = function;
        this.blockElements = Math.max(1, BLOCK_BYTES / elementBytes);
    }

    static UserKernel find(Op.Function function, boolean commutative, long elementBytes) {
        for (UserKernel kernel : KERNELS) {
            if (kernel != null
                    && kernel.function == function
                    && kernel.elementBytes() == elementBytes
                    && kernel.isCommutative() == commutative) {
                return kernel;
            }
        }
        UserKernel kernel = new UserKernel(function, commutative, elementBytes);
        KERNELS[Math.floorMod(nextKernel++, RECENT)] = kernel;
        return kernel;
    }

    @Override
    public void combine(
            MemorySegment left,
            long leftAt,
            MemorySegment right,
            long rightAt,
            MemorySegment out,
            long outAt,
            long count) {
        Workspace workspace = WORKSPACE.get();
        for (long done = 0; done < count; done += blockElements) {
            long n = Math.min(blockElements, count - done);
            long at = done * elementBytes();
            Operands operands = workspace.operands(n * elementBytes());
            apply(operands, left, leftAt + at, right, rightAt + at, n);
            copy(operands.result, 0, out, outAt + at, n);
        }
    }

    @Override
    void foldMany(MemorySegment[] in, long[] offsets, int k, MemorySegment out, long outAt, long count) {
        Workspace workspace = WORKSPACE.get();
        for (long done = 0; done < count; done += blockElements) {
            long n = Math.min(blockElements, count - done);
            long at = done * elementBytes();
            Operands operands = workspace.operands(n * elementBytes());
            apply(operands, in[0], offsets[0] + at, in[1], offsets[1] + at, n);
            for (int i = 2; i < k; i++) {
                apply(operands, operands.result, 0, in[i], offsets[i] + at, n);
            }
            copy(operands.result, 0, out, outAt + at, n);
        }
    }

    private void apply(Operands operands, MemorySegment left, long leftAt, MemorySegment right, long rightAt, long n) {
        copy(left, leftAt, operands.left, 0, n);
        copy(right, rightAt, operands.right, 0, n);
        function.combine(operands.left, operands.right, operands.result, n);
    }

    private record Operands(MemorySegment left, MemorySegment right, MemorySegment result) {}

    /** One thread's copies, with the views of the lengths it used last, because slicing allocates. */
    private static final class Workspace {
        private final @Nullable Operands[] views = new Operands[RECENT];
        private MemorySegment memory = MemorySegment.NULL;
        private int nextView;

        Operands operands(long bytes) {
            for (Operands view : views) {
                if (view != null && view.left.byteSize() == bytes) return view;
            }
            long third = Math.ceilDiv(Math.max(bytes, BLOCK_BYTES), 64) * 64;
            if (memory.byteSize() < 3 * third) {
                memory = Arena.ofAuto().allocate(3 * third, 64);
                Arrays.fill(views, null);
            }
            Operands view = new Operands(
                    memory.asSlice(0, bytes), memory.asSlice(third, bytes), memory.asSlice(2 * third, bytes));
            views[nextView] = view;
            nextView = (nextView + 1) % RECENT;
            return view;
        }
    }
}
