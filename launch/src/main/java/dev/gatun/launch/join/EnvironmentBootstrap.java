package dev.gatun.launch.join;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gatun.launch.control.SingleRank;
import dev.gatun.transport.GatunException;
import dev.gatun.transport.Settings;
import dev.gatun.transport.spi.Bootstrap;
import dev.gatun.transport.spi.BootstrapProvider;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;

/** Joins the job of whichever launcher the environment shows. */
public final class EnvironmentBootstrap implements BootstrapProvider {
    private static final int MAX_SECRET_BYTES = 64 << 10;
    private static final AtomicBoolean JOINED = new AtomicBoolean();

    @Override
    public Bootstrap join(Settings settings) {
        Launch launch = new Launch(System.getenv(), settings);
        if (launch.kind() != Launch.Kind.NONE && JOINED.getAndSet(true)) {
            throw new GatunException("this process has already joined its job, and can do so only once; keep the first"
                    + " Communicator open and share it");
        }
        return join(launch, settings);
    }

    static Bootstrap join(Launch launch, Settings settings) {
        Duration timeout = settings.get(LaunchSettings.JOIN_TIMEOUT);
        return switch (launch.kind()) {
            case NONE -> alone(launch);
            case LOCAL -> joinLauncher(launch, settings);
            case PMI -> join(PmiClient.connect(launch, timeout), settings);
            case PMIX -> {
                PmixLibrary.load(settings.get(LaunchSettings.PMIX_LIBRARY));
                yield join(new PmixClient(timeout), settings);
            }
            case ADDRESS -> {
                Meeting meeting = new Meeting(launch.rank(), launch.size(), settings);
                yield launch.size() == 1
                        ? new SingleRank()
                        : meeting.at(launch.address(), secret(launch, settings), launch.jobName());
            }
        };
    }

    private static Bootstrap alone(Launch launch) {
        int tasks = launch.unusedSlurmTasks();
        if (tasks > 1) {
            System.getLogger("dev.gatun.launch")
                    .log(
                            System.Logger.Level.WARNING,
                            "running as one rank in a Slurm allocation of " + tasks + " tasks; start the program with"
                                    + " srun to use them, or set GATUN_LAUNCHER=none if one is meant");
        }
        return new SingleRank();
    }

    private static Bootstrap joinLauncher(Launch launch, Settings settings) {
        Duration grace = settings.get(LaunchSettings.GRACE);
        Bootstrap bootstrap = new Meeting(launch.rank(), launch.size(), settings)
                .atLauncher(
                        launch.address().getPort(), launch.text(LaunchSettings.SECRET_VARIABLE), () -> exitIn(grace));
        // Only now, so that the bootstrap's thread does not inherit the mask.
        if (settings.get(LaunchSettings.PIN)) {
            Pinning.pinThisThread(bootstrap.rank(), bootstrap.size());
        }
        return bootstrap;
    }

    /** Does for an orphan what its launcher would have done after a failure. */
    private static void exitIn(Duration grace) {
        try {
            Thread.sleep(grace);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
        System.exit(1);
    }

    private static Bootstrap join(ProcessManager manager, Settings settings) {
        Bootstrap bootstrap = new Meeting(manager.rank(), manager.size(), settings).through(manager);
        try {
            manager.finish();
        } catch (GatunException e) {
            bootstrap.abort("failed: " + e.getMessage());
            bootstrap.close();
            throw e;
        }
        return bootstrap;
    }

    private static byte[] secret(Launch launch, Settings settings) {
        String file = settings.get(LaunchSettings.SECRET_FILE);
        if (file.isEmpty()) {
            return launch.text(LaunchSettings.SECRET_VARIABLE).getBytes(UTF_8);
        }
        if (launch.has(LaunchSettings.SECRET_VARIABLE)) {
            throw new GatunException("both GATUN_SECRET and GATUN_SECRET_FILE are set; unset one");
        }
        try (InputStream in = Files.newInputStream(Path.of(file))) {
            if (Files.getPosixFilePermissions(Path.of(file)).contains(PosixFilePermission.OTHERS_READ)) {
                throw new GatunException("every user can read the secret in " + file + "; chmod 600 it");
            }
            byte[] bytes = in.readNBytes(MAX_SECRET_BYTES + 1);
            // One character a byte, so that a binary secret survives the trimming of a line end.
            String secret = new String(bytes, ISO_8859_1).strip();
            if (secret.isEmpty() || bytes.length > MAX_SECRET_BYTES) {
                throw new GatunException(file + " must hold a secret of 16 to " + MAX_SECRET_BYTES + " bytes");
            }
            return secret.getBytes(ISO_8859_1);
        } catch (IOException e) {
            throw new GatunException("cannot read GATUN_SECRET_FILE: " + e, e);
        }
    }
}
