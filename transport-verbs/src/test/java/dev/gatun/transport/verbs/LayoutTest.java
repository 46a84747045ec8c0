package dev.gatun.transport.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.testkit.Child;
import dev.gatun.transport.verbs.bindings.ibv_async_event;
import dev.gatun.transport.verbs.bindings.ibv_comp_channel;
import dev.gatun.transport.verbs.bindings.ibv_context;
import dev.gatun.transport.verbs.bindings.ibv_context_ops;
import dev.gatun.transport.verbs.bindings.ibv_device;
import dev.gatun.transport.verbs.bindings.ibv_device_attr;
import dev.gatun.transport.verbs.bindings.ibv_gid_entry;
import dev.gatun.transport.verbs.bindings.ibv_mr;
import dev.gatun.transport.verbs.bindings.ibv_port_attr;
import dev.gatun.transport.verbs.bindings.ibv_qp;
import dev.gatun.transport.verbs.bindings.ibv_qp_attr;
import dev.gatun.transport.verbs.bindings.ibv_qp_init_attr;
import dev.gatun.transport.verbs.bindings.ibv_recv_wr;
import dev.gatun.transport.verbs.bindings.ibv_send_wr;
import dev.gatun.transport.verbs.bindings.ibv_sge;
import dev.gatun.transport.verbs.bindings.ibv_srq_init_attr;
import dev.gatun.transport.verbs.bindings.ibv_wc;
import dev.gatun.transport.verbs.bindings.pollfd;
import dev.gatun.transport.verbs.bindings.rlimit;
import dev.gatun.transport.verbs.bindings.timespec;
import dev.gatun.transport.verbs.bindings.verbs_h;
import java.lang.foreign.GroupLayout;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.StructLayout;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LayoutTest {
    private static final Map<String, GroupLayout> STRUCTS = Stream.of(
                    ibv_device.layout(),
                    ibv_context.layout(),
                    ibv_device_attr.layout(),
                    ibv_port_attr.layout(),
                    ibv_gid_entry.layout(),
                    ibv_async_event.layout(),
                    ibv_mr.layout(),
                    ibv_comp_channel.layout(),
                    ibv_srq_init_attr.layout(),
                    ibv_qp.layout(),
                    ibv_qp_init_attr.layout(),
                    ibv_qp_attr.layout(),
                    ibv_sge.layout(),
                    ibv_send_wr.layout(),
                    ibv_recv_wr.layout(),
                    ibv_wc.layout(),
                    pollfd.layout(),
                    timespec.layout(),
                    rlimit.layout())
            .collect(Collectors.toMap(layout -> layout.name().orElseThrow(), layout -> layout));

    @Test
    void theDataPathKeepsTheLibrarysOffsets() {
        assertThat(List.of(ibv_send_wr.sizeof(), ibv_recv_wr.sizeof(), ibv_sge.sizeof(), ibv_wc.sizeof()))
                .containsExactly(128L, 32L, 16L, 48L);
        assertThat(LongStream.of(
                                ibv_send_wr.wr.rdma.remote_addr$offset(),
                                ibv_send_wr.wr.rdma.rkey$offset(),
                                ibv_send_wr.wr.atomic.rkey$offset())
                        .map(offset -> ibv_send_wr.wr$offset() + offset))
                .containsExactly(40L, 48L, 64L);
        assertThat(LongStream.of(
                                ibv_context_ops.poll_cq$offset(),
                                ibv_context_ops.req_notify_cq$offset(),
                                ibv_context_ops.post_srq_recv$offset(),
                                ibv_context_ops.post_send$offset(),
                                ibv_context_ops.post_recv$offset())
                        .map(offset -> ibv_context.ops$offset() + offset))
                .containsExactly(96L, 104L, 168L, 208L, 216L);
    }

    @Tag("lab")
    @ParameterizedTest
    @ValueSource(strings = {"x86_64-linux-gnu-gcc", "aarch64-linux-gnu-gcc"})
    void aCompilerAgreesWithEveryOffsetSizeAndConstant(String compiler, @TempDir Path directory) throws Exception {
        List<String> claims = new ArrayList<>();
        STRUCTS.forEach((name, layout) -> {
            // Later releases have added to ibv_port_attr, but the call that is bound fills only the old part.
            if (describe("struct " + name, "", layout, 0, claims) && !name.equals("ibv_port_attr")) {
                claims.add("sizeof(struct " + name + ") == " + layout.byteSize());
            }
        });
        for (Method constant : verbs_h.class.getDeclaredMethods()) {
            if (Modifier.isPublic(constant.getModifiers())) {
                claims.add(constant.getName() + " == " + constant.invoke(null));
            }
        }
        assertThat(claims).hasSizeGreaterThan(400);
        Path source = Files.write(
                directory.resolve("layouts.c"),
                Stream.concat(
                                Stream.of("stddef", "infiniband/verbs", "errno", "fcntl", "poll", "sys/resource")
                                        .map("#include <%s.h>"::formatted),
                                claims.stream().map(claim -> "_Static_assert(%s, \"%s\");".formatted(claim, claim)))
                        .toList());
        try (Child gcc = Child.start(List.of(compiler, "-fsyntax-only", source.toString()))) {
            gcc.succeeds();
        }
    }

    /** {@return false if it stopped at a pthread type, whose size differs by platform} Nothing after one is used. */
    private static boolean describe(String struct, String prefix, GroupLayout group, long start, List<String> claims) {
        long offset = start;
        for (MemoryLayout member : group.memberLayouts()) {
            String name = member.name().orElse("");
            if (name.equals("mutex")) {
                return false;
            }
            boolean anonymous = name.isEmpty() || name.startsWith("$");
            if (!anonymous) {
                claims.add("offsetof(" + struct + ", " + prefix + name + ") == " + offset);
                claims.add("sizeof(((" + struct + " *) 0)->" + prefix + name + ") == " + member.byteSize());
            }
            if (member instanceof GroupLayout inner) {
                describe(struct, anonymous ? prefix : prefix + name + ".", inner, offset, claims);
            }
            offset += group instanceof StructLayout ? member.byteSize() : 0;
        }
        return true;
    }
}
