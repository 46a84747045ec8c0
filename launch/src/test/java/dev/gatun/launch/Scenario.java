package dev.gatun.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Bootstrap;
import dev.gatun.transport.spi.BootstrapProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.ServiceLoader;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The program that the tests' ranks run. The first argument says what it does; rank 1 is the one that misbehaves. */
public final class Scenario {
    private Scenario() {}

    /** Starts {@code N} ranks of a scenario, as {@code gatun run} would. */
    public static final class Launcher {
        private Launcher() {}

        public static void main(String[] args) {
            System.exit(launcher(List.of(args).subList(1, args.length)).run(Integer.parseInt(args[0])));
        }
    }

    static LocalLauncher launcher(List<String> arguments) {
        return LocalLauncher.of(Scenario.class.getName(), arguments).jvmOptions(List.of("-XX:TieredStopAtLevel=1"));
    }

    public static void main(String[] args) throws Exception {
        String earlyRank = Stream.of("GATUN_RANK", "PMI_RANK", "PMIX_RANK")
                .map(System::getenv)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse("");
        boolean chosen = earlyRank.equals("1");
        switch (args[0]) {
            case "echo" -> echo(earlyRank, args);
            case "chatter" -> chatter(earlyRank);
            case "never-joins" -> {
                if (!chosen) {
                    run("gather");
                }
            }
            case "late" -> {
                if (chosen) {
                    Thread.sleep(60_000);
                }
                run("gather");
            }
            default -> run(args[0]);
        }
    }

    private static Bootstrap join() {
        return ServiceLoader.load(BootstrapProvider.class)
                .findFirst()
                .orElseThrow()
                .join(Settings.fromEnvironment());
    }

    private static void run(String scenario) throws Exception {
        try (Bootstrap job = join()) {
            Events events = Events.of(job);
            String self = "rank " + job.rank();
            System.out.println(self + " pid " + ProcessHandle.current().pid());
            System.out.println(self + " of " + job.size() + " gathered " + gather(job));
            switch (scenario) {
                case "gather" -> {}
                case "twice" -> join();
                case "cpus" -> System.out.println(self + " " + cpus("thread-self") + " " + cpus("self"));
                case "address" ->
                    System.out.println(self + " at " + job.localAddress().orElseThrow());
                case "cut" -> cutOffRankTwo(job, events);
                case "wait" -> throw events.failure.join();
                case "sleep" -> Thread.sleep(60_000);
                case "record" -> {
                    Path file = Path.of(System.getenv("RECORD_DIRECTORY"), String.valueOf(job.rank()));
                    Files.writeString(file, events.failure.join().getMessage());
                    Thread.sleep(60_000);
                }
                case "gather-after-input" -> {
                    System.in.read();
                    System.out.println(self + " again " + gather(job));
                }
                case "zero-leaves" -> {
                    if (job.rank() > 0) {
                        throw events.failure.join();
                    }
                }
                default -> misbehave(scenario, job, events);
            }
        }
        System.out.println("closed");
    }

    private static void misbehave(String scenario, Bootstrap job, Events events) throws InterruptedException {
        if (job.rank() != 1) {
            if (scenario.equals("fail-slowly")) {
                gather(job);
            }
            if (scenario.equals("fail-unheeded")) {
                Thread.sleep(60_000);
            }
            throw events.failure.join();
        }
        switch (scenario) {
            case "no-close" -> System.exit(0);
            case "fail-unheeded" -> System.exit(7);
            case "fail-slowly" -> {
                job.close();
                Thread.sleep(700);
                System.exit(7);
            }
            case "abort-and-hang" -> {
                job.abort("failed: on purpose");
                Thread.sleep(60_000);
            }
            default -> throw new GatunException("no scenario " + scenario);
        }
    }

    /** Inside lab/hosts. The notice stays unacknowledged, which keeps the kernel from probing its connection. */
    private static void cutOffRankTwo(Bootstrap job, Events events) throws IOException, InterruptedException {
        if (job.rank() == 2) {
            new ProcessBuilder(System.getenv("HOSTS_SCRIPT"), "--cut", "0", "2")
                    .inheritIO()
                    .start()
                    .waitFor();
            job.tell(new int[] {0}, new byte[1]);
        }
        System.out.println(
                "rank " + job.rank() + " saw " + events.failure.join().getMessage());
    }

    private static String gather(Bootstrap job) {
        return job.allgather(String.valueOf(job.rank()).getBytes(UTF_8)).join().stream()
                .map(bytes -> new String(bytes, UTF_8))
                .collect(Collectors.joining(","));
    }

    private static String cpus(String task) throws IOException {
        return Files.readAllLines(Path.of("/proc", task, "status")).stream()
                .filter(line -> line.startsWith("Cpus_allowed_list"))
                .map(line -> line.substring(line.indexOf(':') + 1).strip())
                .findFirst()
                .orElseThrow();
    }

    private static void echo(String rank, String[] args) throws IOException {
        System.out.println(rank + " read [" + new String(System.in.readAllBytes(), UTF_8) + "] " + List.of(args));
    }

    /** Long lines, each written in many pieces, and a last one with no end. */
    private static void chatter(String rank) {
        for (int line = 0; line < 20; line++) {
            for (int piece = 0; piece < 100; piece++) {
                System.out.print(rank.repeat(1000));
                System.out.flush();
            }
            System.out.println();
        }
        System.out.print("tail" + rank);
        System.err.println("error" + rank);
    }
}
