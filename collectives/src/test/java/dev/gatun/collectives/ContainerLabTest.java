package dev.gatun.collectives;

import static dev.gatun.collectives.ProcessTest.assertCompletes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.testkit.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Shared memory under the limits of a container. Needs root, a C compiler and 8 GiB of memory. */
@Tag("lab")
class ContainerLabTest {
    @Test
    void worksWhereSingleCopySystemCallsAreForbidden(@TempDir Path directory) {
        String wrapper = directory.resolve("deny").toString();
        String source = Child.projectFile("collectives/src/test/c/deny_single_copy.c");
        try (Child compiler = Child.start(List.of("cc", "-Wall", "-Werror", "-o", wrapper, source))) {
            compiler.succeeds();
        }
        assertCompletes(Program.RING.start(2, wrapper), 2);
    }

    @Test
    void sixteenRanksWorkWithSixteenMebibytesOfDevShm() {
        String script = "mount -t tmpfs -o size=16m tmpfs /dev/shm && exec \"$@\"";
        assertCompletes(Program.RING.start(16, "unshare", "--mount", "sh", "-c", script, "sh"), 16);
    }

    @Test
    void messagesOfMoreThanTwoGibibytesArriveIntact() {
        assertCompletes(Program.HUGE.start(2), 2);
    }

    @Test
    void anotherUserCannotOpenTheMemory() throws IOException {
        try (Child job = Program.FOR_EVER.start(2)) {
            List<Path> memory = new ArrayList<>();
            try (Stream<Path> descriptors = Files.list(Path.of("/proc/" + ProcessTest.pid(job, 0) + "/fd"))) {
                for (Path descriptor : descriptors.toList()) {
                    if (Files.isRegularFile(descriptor)
                            && Files.readSymbolicLink(descriptor).toString().startsWith("/memfd:gatun")) {
                        memory.add(descriptor);
                    }
                }
            }
            assertThat(memory).isNotEmpty();
            for (Path file : memory) {
                assertThat(Files.getPosixFilePermissions(file))
                        .allMatch(bit -> bit.name().startsWith("OWNER"));
                List<String> read = List.of(
                        "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "head", "-c1", file.toString());
                try (Child stranger = Child.start(read)) {
                    assertThat(stranger.awaitExit()).isNotZero();
                    assertThat(stranger.err()).contains("Permission denied");
                }
            }
        }
    }
}
