package dev.gatun.transport.ugni;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.transport.ugni.bindings.GniTypes;
import dev.gatun.transport.ugni.bindings.gni_mem_handle_t;
import dev.gatun.transport.ugni.bindings.gni_post_descriptor_t;
import dev.gatun.transport.ugni.bindings.gni_smsg_attr_t;
import java.lang.foreign.GroupLayout;
import java.lang.foreign.MemoryLayout;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Holds the generated bindings to the numbers of Cray's own header. */
class AbiTest {
    private static final List<GroupLayout> STRUCTS =
            List.of(gni_mem_handle_t.layout(), gni_smsg_attr_t.layout(), gni_post_descriptor_t.layout());

    @Test
    void everyLayoutAndConstantMatchesCraysHeader() throws Exception {
        assertThat(generated()).containsExactlyInAnyOrderEntriesOf(recorded());
    }

    @Test
    void returnCodesAreNamedAsInTheHeader() throws Exception {
        recorded().forEach((row, value) -> {
            if (row.startsWith("const\tGNI_RC_")) {
                assertThat(row).isEqualTo("const\t" + Codes.name(value.intValue()) + "\t-");
            }
        });
        assertThat(Codes.name(99)).isEqualTo("code 99");
    }

    private static Map<String, Long> recorded() throws Exception {
        return Files.readAllLines(
                        Path.of(AbiTest.class.getResource("/ugni-abi.tsv").toURI()))
                .stream()
                .filter(line -> !line.startsWith("#"))
                .collect(Collectors.toMap(
                        line -> line.substring(0, line.lastIndexOf('\t')),
                        line -> Long.valueOf(line.substring(line.lastIndexOf('\t') + 1))));
    }

    private static Map<String, Long> generated() throws ReflectiveOperationException {
        Map<String, Long> rows = new HashMap<>();
        List<String> names = List.of("gni_mem_handle_t", "gni_smsg_attr_t", "gni_post_descriptor_t");
        for (int i = 0; i < names.size(); i++) {
            GroupLayout struct = STRUCTS.get(i);
            String name = names.get(i);
            rows.put("sizeof\t" + name + "\t-", struct.byteSize());
            for (MemoryLayout member : struct.memberLayouts()) {
                member.name()
                        .ifPresent(field -> rows.put(
                                "offsetof\t" + name + "\t" + field,
                                struct.byteOffset(MemoryLayout.PathElement.groupElement(field))));
            }
        }
        for (Method constant : GniTypes.class.getDeclaredMethods()) {
            if (constant.getName().startsWith("GNI_")) {
                rows.put("const\t" + constant.getName() + "\t-", ((Number) constant.invoke(null)).longValue());
            }
        }
        return rows;
    }
}
