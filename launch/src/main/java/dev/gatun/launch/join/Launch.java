package dev.gatun.launch.join;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.Settings;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the environment says about how this process was launched. */
public final class Launch {
    enum Kind {
        NONE,
        LOCAL,
        PMI,
        PMIX,
        ADDRESS
    }

    /** The variables in which a launcher with no PMI gives the rank and the size. */
    private record Variables(String rank, List<String> sizes) {
        static Variables of(String rank, String... sizes) {
            return new Variables(rank, List.of(sizes));
        }
    }

    private static final Variables TORCH = Variables.of("RANK", "WORLD_SIZE");
    private static final Variables SLURM = Variables.of("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS");

    /** Inner launchers first: whatever runs inside a Slurm job or a Kubernetes pod inherits their variables. */
    private static final List<Variables> LAUNCHERS = List.of(
            TORCH,
            Variables.of("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
            Variables.of("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"),
            Variables.of("PMI_RANK", "PMI_SIZE"),
            Variables.of("FLUX_TASK_RANK", "FLUX_JOB_SIZE"),
            Variables.of("PALS_RANKID"),
            Variables.of("ALPS_APP_PE"),
            SLURM,
            Variables.of("JOB_COMPLETION_INDEX"),
            Variables.of("PMIX_RANK"));

    /** Below Linux's ephemeral ports. */
    private static final int FIRST_DERIVED_PORT = 20_000;

    private static final int DERIVED_PORTS = 10_000;
    private static final String ALONE = ", or set GATUN_LAUNCHER=none to run this process alone";

    private final Map<String, String> environment;
    private final Settings settings;
    private final @Nullable Variables launcher;

    Launch(Map<String, String> environment, Settings settings) {
        this.environment = environment;
        this.settings = settings;
        this.launcher = findLauncher();
    }

    /** {@return whether a launcher started a process with this environment} */
    public static boolean isRank(Map<String, String> environment, Settings settings) {
        return new Launch(environment, settings).kind() != Kind.NONE;
    }

    Kind kind() {
        return switch (settings.get(LaunchSettings.LAUNCHER)) {
            case "none" -> Kind.NONE;
            case "local" -> Kind.LOCAL;
            case "pmi" -> Kind.PMI;
            case "pmix" -> Kind.PMIX;
            case "address" -> Kind.ADDRESS;
            default -> detectKind();
        };
    }

    private Kind detectKind() {
        if (!settings.get(LaunchSettings.RENDEZVOUS).isEmpty() || has("TORCHELASTIC_RUN_ID")) {
            return Kind.ADDRESS;
        }
        boolean pmi = has("PMI_FD") || has("PMI_PORT");
        if ((pmi || has("PMIX_RANK")) && !isSlurmShell()) {
            return has("PMIX_RANK") && (has("OMPI_COMM_WORLD_RANK") || !pmi) ? Kind.PMIX : Kind.PMI;
        }
        boolean partlyToldByUser = settings.get(LaunchSettings.RANK) >= 0 || settings.get(LaunchSettings.SIZE) > 0;
        return launcher != null || partlyToldByUser ? Kind.ADDRESS : Kind.NONE;
    }

    private @Nullable Variables findLauncher() {
        for (Variables candidate : LAUNCHERS) {
            boolean found;
            if (candidate.rank().equals(TORCH.rank())) {
                // RANK alone is too common a name to mean anything.
                found = has("WORLD_SIZE") && (has("RANK") || !text("WORLD_SIZE").equals("1"));
            } else if (candidate.rank().equals(SLURM.rank())) {
                found = isSlurmTask();
            } else {
                found = has(candidate.rank()) && !isSlurmShell();
            }
            if (found) {
                return candidate;
            }
        }
        return null;
    }

    /** A batch script also has a rank, 0, but belongs to no step. */
    private boolean isSlurmTask() {
        boolean inStep = has("SLURM_STEP_ID") || has("SLURM_STEPID") || has("SLURM_STEP_NUM_TASKS");
        return has("SLURM_PROCID") && (inStep || !text("SLURM_PROCID").equals("0")) && !isSlurmShell();
    }

    /** The shell of salloc or of srun --pty is a step of one task, and what is typed into it is not that task. */
    private boolean isSlurmShell() {
        return has("SLURM_PTY_PORT")
                && text("SLURM_STEP_NUM_TASKS").equals("1")
                && (!has("PMI_SIZE") || text("PMI_SIZE").equals("1"))
                && !has("PMI_PORT")
                && !has("OMPI_COMM_WORLD_RANK");
    }

    /** {@return the tasks of the Slurm allocation in which this process runs outside srun, or 1} */
    int unusedSlurmTasks() {
        boolean chosen = settings.get(LaunchSettings.LAUNCHER).equals("none");
        return !chosen && has("SLURM_NTASKS") ? number("SLURM_NTASKS") : 1;
    }

    int size() {
        int size = settings.get(LaunchSettings.SIZE);
        if (size > 0) {
            return size;
        }
        for (String variable : launcher == null ? List.<String>of() : launcher.sizes()) {
            if (has(variable)) {
                return number(variable);
            }
        }
        throw new GatunException(evidence() + ", but not how many ranks there are. Set GATUN_SIZE" + ALONE);
    }

    int rank() {
        int rank = settings.get(LaunchSettings.RANK);
        if (rank >= 0) {
            return rank;
        }
        if (launcher != null && has(launcher.rank())) {
            return number(launcher.rank());
        }
        if (size() == 1) {
            return 0;
        }
        throw new GatunException(
                "this process is one of " + size() + " ranks, but nothing says which. Set GATUN_RANK" + ALONE);
    }

    /** {@return where rank 0 listens, unresolved} */
    InetSocketAddress address() {
        String chosen = settings.get(LaunchSettings.RENDEZVOUS);
        if (!chosen.isEmpty()) {
            return parseAddress(chosen);
        }
        if (has("MASTER_ADDR") && has("MASTER_PORT")) {
            // torchrun's own store may be listening on that port.
            int port = number("MASTER_PORT")
                    + (text("TORCHELASTIC_USE_AGENT_STORE").equalsIgnoreCase("true") ? 1 : 0);
            boolean oneHost = text("LOCAL_WORLD_SIZE").equals(String.valueOf(size()));
            return address(oneHost ? "localhost" : text("MASTER_ADDR"), port, "MASTER_ADDR and MASTER_PORT");
        }
        if (SLURM.equals(launcher) && has("SLURM_STEP_NODELIST")) {
            boolean oneHost = text("SLURM_STEP_NUM_NODES").equals("1");
            int port = FIRST_DERIVED_PORT + Math.floorMod(jobName().hashCode(), DERIVED_PORTS);
            return address(oneHost ? "localhost" : firstHost(text("SLURM_STEP_NODELIST")), port, "SLURM_STEP_NODELIST");
        }
        throw new GatunException("this process is rank " + rank() + " of " + size() + ", but its launcher offers no PMI"
                + " or PMIx through which to find the others. Set GATUN_RENDEZVOUS to HOST:PORT on rank 0's host, or"
                + " use srun --mpi=pmi2" + ALONE);
    }

    /** {@return what tells this job from another that has the same secret and address, if anything does} */
    String jobName() {
        if (TORCH.equals(launcher)) {
            return text("TORCHELASTIC_RUN_ID");
        }
        boolean oneStep = SLURM.equals(launcher) && settings.get(LaunchSettings.RANK) < 0;
        return oneStep ? text("SLURM_JOB_ID") + "." + text("SLURM_STEP_ID") : "";
    }

    static InetSocketAddress parseAddress(String text) {
        int colon = text.lastIndexOf(':');
        String host = text.substring(0, Math.max(colon, 0)).strip();
        String port = text.substring(colon + 1).strip();
        if (!port.matches("\\d{1,5}") || (host.contains(":") && !host.matches("\\[.*]"))) {
            throw new GatunException("'" + text + "' is not an address such as node1:29500 or [fd00::1]:29500");
        }
        return address(host, Integer.parseInt(port), "'" + text + "'");
    }

    private static InetSocketAddress address(String host, int port, String source) {
        if (host.isEmpty() || port < 1 || port > 0xffff) {
            throw new GatunException(source + " must give a host, and a port from 1 to 65535");
        }
        return InetSocketAddress.createUnresolved(host, port);
    }

    /** {@return the first name in a Slurm list such as {@code r[01-02]n[3,5],login}} */
    static String firstHost(String list) {
        String expanded = list.replaceAll("\\[([^,\\]-]*)[^\\]]*]", "$1");
        int comma = expanded.indexOf(',');
        return comma < 0 ? expanded : expanded.substring(0, comma);
    }

    private String evidence() {
        return launcher == null
                ? "the settings say that this process is part of a job"
                : launcher.rank() + " says that this process is part of a job";
    }

    boolean has(String variable) {
        return !text(variable).isEmpty();
    }

    String text(String variable) {
        return environment.getOrDefault(variable, "").strip();
    }

    int number(String variable) {
        String text = text(variable);
        if (!text.matches("\\d{1,9}")) {
            throw new GatunException(
                    text.isEmpty() ? variable + " is not set" : variable + " must be a number, not '" + text + "'");
        }
        return Integer.parseInt(text);
    }
}
