package dev.gatun.transport;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.util.IllegalReferenceCountException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class SpanTest {
    private static byte[] contents(Span span) {
        byte[] bytes = new byte[(int) span.length()];
        span.read(0, MemorySegment.ofArray(bytes), 0, bytes.length);
        return bytes;
    }

    private static ByteBuf libraryBuffer() {
        return new LibraryByteBuf(Arena.ofAuto().allocate(8), () -> {}).writeLong(0x0001020304050607L);
    }

    @Test
    void aPartOfAPartNamesTheRightBytesAndNoOthers() {
        MemorySegment bytes = MemorySegment.ofArray(new byte[] {0, 1, 2, 3, 4, 5});
        Span span = new Span().set(bytes, 1, 4);
        span.set(span, 1, 2);
        assertThat(contents(span)).containsExactly(2, 3);
        assertThatThrownBy(() -> span.write(1, bytes, 0, 2)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> span.set(span, 1, 2)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> span.set(bytes, 1, Long.MAX_VALUE)).isInstanceOf(IndexOutOfBoundsException.class);
        span.write(1, bytes, 5, 1);
        assertThat(bytes.toArray(JAVA_BYTE)).containsExactly(0, 1, 2, 5, 4, 5);
    }

    @Test
    void aByteBufIsFollowedWhenItGrowsAndKeepsItsIndexes() {
        ByteBuf buffer = Unpooled.directBuffer(4).writeInt(0x01020304).skipBytes(1);
        Span span = Span.of(buffer);
        buffer.capacity(1 << 16);
        span.write(1, MemorySegment.ofArray(new int[] {0x09090909}), 0, 1);
        assertThat(contents(span)).containsExactly(2, 9, 4);
        assertThat(List.of(buffer.readerIndex(), buffer.writerIndex())).containsExactly(1, 4);
        buffer.release();
        assertThatThrownBy(() -> Span.of(buffer)).isInstanceOf(IllegalReferenceCountException.class);
    }

    @Test
    void viewsOfALibraryBufferStayContiguous() {
        ByteBuf buffer = libraryBuffer();
        for (ByteBuf view : List.of(
                buffer.slice(2, 3),
                buffer.slice(1, 5).slice(1, 3).asReadOnly(),
                buffer.duplicate().setIndex(2, 5),
                Unpooled.unreleasableBuffer(buffer.slice(2, 3)))) {
            assertThat(Span.of(view).isContiguous()).isTrue();
            assertThat(contents(Span.of(view))).containsExactly(2, 3, 4);
        }
    }

    @Test
    void aReusedSpanForgetsTheBufferItCounted() {
        ByteBuf buffer = libraryBuffer();
        Span span = new Span().set(Span.of(buffer), 1, 2);
        span.retain();
        assertThat(buffer.refCnt()).isEqualTo(2);
        span.release();
        span.set(MemorySegment.NULL, 0, 0).retain();
        assertThat(buffer.refCnt()).isOne();
    }

    @Test
    void readOnlyMemoryOfEveryKindRefusesWriting() {
        for (Span span : List.of(
                Span.of(MemorySegment.ofArray(new byte[1]).asReadOnly()),
                Span.of(Unpooled.buffer().writeByte(1).asReadOnly()),
                Span.of(libraryBuffer().asReadOnly()))) {
            span.checkAccess(false);
            assertThatThrownBy(() -> span.checkAccess(true)).hasMessageContaining("read-only");
        }
    }

    @Test
    void freedAndConfinedMemoryAreRefused() {
        Span span;
        try (Arena arena = Arena.ofConfined()) {
            span = Span.of(arena.allocate(1));
            assertThatThrownBy(() -> CompletableFuture.runAsync(
                                    () -> span.checkAccess(false), task -> new Thread(task).start())
                            .join())
                    .hasCauseInstanceOf(WrongThreadException.class);
        }
        assertThatThrownBy(() -> span.checkAccess(false)).hasMessageContaining("freed");
    }
}
