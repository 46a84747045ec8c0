package dev.gatun.launch.join;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.gatun.launch.control.Deadline;
import dev.gatun.launch.control.RankRanges;
import dev.gatun.transport.GatunException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** The client side of the PMI-1 wire protocol, as Hydra, Slurm's pmi2 plug-in and Flux serve it. */
final class PmiClient implements ProcessManager {
    private static final int MAX_LINE_BYTES = 64 << 10;
    private static final int MAX_TEXT_LENGTH = 64 << 10;
    private static final Duration ROLL_CALL = Duration.ofSeconds(5);
    private static final String KEY = "gatun-";
    /** Ends the last piece of a text. */
    private static final String END = "_";

    private final PmiStream stream;
    private final Duration timeout;
    private final StringBuilder received = new StringBuilder();
    private int rank = -1;
    private int size = -1;
    private String space = "";
    private int maxValueLength;

    PmiClient(PmiStream stream, Duration timeout) {
        this.stream = stream;
        this.timeout = timeout;
    }

    static PmiClient connect(Launch launch, Duration timeout) {
        if (launch.has("PMI_FD")) {
            PmiClient client = new PmiClient(inherited(launch.number("PMI_FD")), timeout);
            client.start(launch.number("PMI_RANK"), launch.number("PMI_SIZE"));
            return client;
        }
        if (!launch.has("PMI_PORT")) {
            throw new GatunException("the launcher setting asks for PMI, but neither PMI_FD nor PMI_PORT is set");
        }
        String address = launch.text("PMI_PORT");
        try {
            int millis = new Deadline(timeout).remainingMillis();
            PmiClient client = new PmiClient(PmiStream.Connected.to(Launch.parseAddress(address), millis), timeout);
            client.startAs(launch.number("PMI_ID"));
            return client;
        } catch (IOException e) {
            throw new GatunException("cannot reach the launcher at PMI_PORT=" + address + ": " + e.getMessage(), e);
        }
    }

    /** If a wrapper closed the descriptor, its number now belongs to some file of the JVM's. */
    private static PmiStream inherited(int descriptor) {
        try {
            if (Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
                    .toString()
                    .startsWith("socket:")) {
                return new PmiStream.Inherited(descriptor);
            }
        } catch (IOException _) {
            // Not open at all.
        }
        throw new GatunException("PMI_FD=" + descriptor + " is not a connection to the launcher: a program between the"
                + " launcher and this JVM has closed it. Start java directly, use mpiexec -pmi-port, or set"
                + " GATUN_RENDEZVOUS");
    }

    /** Over a port, the server says who we are. */
    void startAs(int id) {
        call("cmd=initack pmiid=" + id, "initack");
        for (int line = 0; line < 3; line++) {
            PmiMessage set = expect("set");
            rank = set.has("rank") ? set.number("rank") : rank;
            size = set.has("size") ? set.number("size") : size;
        }
        start(rank, size);
    }

    void start(int rank, int size) {
        this.rank = rank;
        this.size = size;
        call("cmd=init pmi_version=1 pmi_subversion=1", "response_to_init");
        // One byte for C's terminator, and one for END.
        maxValueLength = call("cmd=get_maxes", "maxes").number("vallen_max") - 2;
        if (maxValueLength < 1) {
            throw new GatunException("the launcher's PMI values have no room for data");
        }
        space = call("cmd=get_my_kvsname", "my_kvsname").text("kvsname");
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public boolean isOneHost() {
        send("cmd=get kvsname=" + space + " key=PMI_process_mapping");
        PmiMessage answer = answer("get_result", new Deadline(timeout));
        // Blocks of (first node, nodes, ranks per node).
        return answer != null
                && answer.succeeded()
                && answer.has("value")
                && answer.text("value").replaceAll(",\\(0,1,\\d+\\)", "!").matches("\\(vector!+\\)");
    }

    @Override
    public void publish(String text) {
        for (int piece = 0, from = 0; piece == 0 || from < text.length(); piece++, from += maxValueLength) {
            int to = Math.min(text.length(), from + maxValueLength);
            String value = text.substring(from, to) + (to == text.length() ? END : "");
            call("cmd=put kvsname=" + space + " key=" + KEY + piece + " value=" + value, "put_result");
        }
        barrier();
    }

    @Override
    public String fetch() {
        barrier();
        StringBuilder text = new StringBuilder();
        for (int piece = 0; piece < MAX_TEXT_LENGTH && text.length() < MAX_TEXT_LENGTH; piece++) {
            String value = call("cmd=get kvsname=" + space + " key=" + KEY + piece, "get_result")
                    .text("value");
            if (value.endsWith(END)) {
                return text.append(value, 0, value.length() - END.length()).toString();
            }
            text.append(value);
        }
        throw new GatunException("the launcher's PMI returned a value without end");
    }

    @Override
    public void finish() {
        call("cmd=finalize", "finalize_ack");
        try {
            stream.close();
        } catch (IOException _) {
            // The server has acknowledged; nothing more is owed.
        }
    }

    /**
     * A barrier cannot say who is missing from it, and keys stay hidden until it ends. Published names do not, so each
     * rank signs in with one. A server without them only costs the detail.
     */
    private void barrier() {
        send("cmd=publish_name service=" + signature(rank) + " port=here");
        PmiMessage signed = answer("publish_result", new Deadline(timeout));
        send("cmd=barrier_in");
        PmiMessage out = answer("barrier_out", new Deadline(timeout));
        if (out == null) {
            BitSet missing = signed != null && signed.succeeded() ? callRoll() : new BitSet();
            String who = missing.isEmpty() ? "some of the " + size + " ranks" : RankRanges.describe(missing);
            throw new GatunException(Deadline.notJoined(who, timeout));
        }
        check(out);
    }

    private BitSet callRoll() {
        Deadline deadline = new Deadline(ROLL_CALL);
        BitSet missing = new BitSet();
        for (int other = 0; other < size; other++) {
            send("cmd=lookup_name service=" + signature(other));
            PmiMessage answer = next(deadline);
            if (answer == null || !answer.command().equals("lookup_result")) {
                break;
            }
            missing.set(other, !answer.succeeded() || !answer.has("port"));
        }
        return missing;
    }

    private String signature(int of) {
        return KEY + space + "-" + of;
    }

    private PmiMessage call(String request, String answer) {
        send(request);
        return expect(answer);
    }

    private PmiMessage expect(String command) {
        PmiMessage answer = answer(command, new Deadline(timeout));
        if (answer == null) {
            throw new GatunException("the launcher's PMI sent no " + command + " within " + Deadline.describe(timeout));
        }
        return check(answer);
    }

    private static PmiMessage check(PmiMessage answer) {
        if (!answer.succeeded()) {
            throw new GatunException("the launcher's PMI answered " + answer.command() + " " + answer.complaint());
        }
        return answer;
    }

    private @Nullable PmiMessage answer(String command, Deadline deadline) {
        PmiMessage answer = next(deadline);
        if (answer != null && !answer.command().equals(command)) {
            throw new GatunException("the launcher's PMI sent '" + answer.command() + "' in place of " + command);
        }
        return answer;
    }

    private void send(String line) {
        try {
            stream.write((line + "\n").getBytes(ISO_8859_1));
        } catch (IOException e) {
            throw lost(e);
        }
    }

    private @Nullable PmiMessage next(Deadline deadline) {
        byte[] buffer = new byte[1024];
        int end;
        while ((end = received.indexOf("\n")) < 0) {
            if (received.length() > MAX_LINE_BYTES) {
                throw new GatunException("the launcher's PMI sent a line of over " + MAX_LINE_BYTES + " bytes");
            }
            if (deadline.hasPassed()) {
                return null;
            }
            try {
                received.append(new String(buffer, 0, stream.read(buffer, deadline.remainingMillis()), ISO_8859_1));
            } catch (IOException e) {
                throw lost(e);
            }
        }
        PmiMessage message = new PmiMessage(received.substring(0, end));
        received.delete(0, end + 1);
        return message;
    }

    private static GatunException lost(IOException cause) {
        return new GatunException("lost the launcher's PMI connection: " + cause.getMessage(), cause);
    }
}
