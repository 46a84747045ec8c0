package dev.gatun.transport.tcp;

import dev.gatun.transport.GatunException;
import dev.gatun.transport.net.KeepAlive;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.ProtocolFamily;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Objects;

/** Setting up, describing and closing sockets. */
final class Sockets {
    static final System.Logger LOG = System.getLogger("dev.gatun.transport.tcp");

    private Sockets() {}

    static ProtocolFamily familyOf(InetAddress address) {
        return address instanceof Inet6Address ? StandardProtocolFamily.INET6 : StandardProtocolFamily.INET;
    }

    static void configure(SocketChannel socket, Duration linkTimeout) throws IOException {
        socket.configureBlocking(false);
        socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
        KeepAlive.enable(socket, linkTimeout);
    }

    static String describe(InetSocketAddress endpoint) {
        return endpoint.getAddress().getHostAddress() + " port " + endpoint.getPort();
    }

    static String describe(Exception failure) {
        String text = Objects.requireNonNullElse(failure.getMessage(), failure.toString());
        return text.contains("Too many open files") ? text + " (raise ulimit -n)" : text;
    }

    /** {@return why an established connection ended, and the remedy if that was the network's doing} */
    static String describeLoss(IOException failure) {
        return failure instanceof EOFException || failure instanceof ProtocolException
                ? describe(failure)
                : describe(failure) + "; if it is still running, the link is down, and "
                        + KeepAlive.LINK_TIMEOUT.variable() + " sets how long an outage may last";
    }

    static GatunException fault(String action, IOException cause) {
        return new GatunException("tcp cannot " + action + ": " + describe(cause), cause);
    }

    /** Sends the end of the stream, behind whatever the kernel still holds. */
    static void endOutput(SocketChannel socket) {
        try {
            socket.shutdownOutput();
        } catch (IOException _) {
            // It is broken already, which the peer sees as well.
        }
    }

    static void close(Closeable resource) {
        try {
            resource.close();
        } catch (IOException _) {
            // The descriptor is released all the same.
        }
    }
}
