package dev.gatun.launch.control;

import java.io.IOException;
import java.net.Socket;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Asks the kernel who owns the two ends of a loopback connection. This stands in for a secret that nobody gave. */
final class SocketOwners {
    private static final int LOCAL = 1;
    private static final int REMOTE = 2;
    private static final int STATE = 3;
    private static final int USER = 7;
    private static final String ESTABLISHED = "01";

    private SocketOwners() {}

    static void requireSameUser(SocketChannel channel) throws IOException {
        List<String> rows = new ArrayList<>();
        for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
            if (Files.exists(table)) {
                rows.addAll(Files.readAllLines(table));
            }
        }
        Socket socket = channel.socket();
        Set<String> ours = owners(rows, socket.getLocalPort(), socket.getPort());
        if (ours.size() != 1 || !ours.equals(owners(rows, socket.getPort(), socket.getLocalPort()))) {
            throw new IOException("the other end is not known to be this user's, and the job has no GATUN_SECRET");
        }
    }

    private static Set<String> owners(List<String> rows, int localPort, int remotePort) {
        String local = ":%04X".formatted(localPort);
        String remote = ":%04X".formatted(remotePort);
        Set<String> owners = new HashSet<>();
        for (String row : rows) {
            String[] columns = row.contains(local) ? row.strip().split(" +", -1) : new String[0];
            if (columns.length > USER
                    && columns[LOCAL].endsWith(local)
                    && columns[REMOTE].endsWith(remote)
                    && columns[STATE].equals(ESTABLISHED)) {
                owners.add(columns[USER]);
            }
        }
        return owners;
    }
}
