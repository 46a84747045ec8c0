package dev.gatun.launch.join;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.gatun.launch.libc.bindings.Libc;
import dev.gatun.launch.libc.bindings.pollfd;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketTimeoutException;

/** The bytes to and from a PMI-1 server. */
interface PmiStream {
    void write(byte[] bytes) throws IOException;

    /** {@return the number of bytes read, which is 0 if none came in that time} */
    int read(byte[] into, int timeoutMillis) throws IOException;

    void close() throws IOException;

    /** A descriptor inherited from the launcher, which Java can reach only through libc. */
    record Inherited(int descriptor) implements PmiStream {
        @Override
        public void write(byte[] bytes) throws IOException {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment rest = arena.allocateFrom(JAVA_BYTE, bytes);
                while (rest.byteSize() > 0) {
                    long count = Libc.write(descriptor, rest, rest.byteSize());
                    if (count <= 0) {
                        throw new IOException("descriptor " + descriptor + " cannot be written");
                    }
                    rest = rest.asSlice(count);
                }
            }
        }

        @Override
        public int read(byte[] into, int timeoutMillis) throws IOException {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment watch = pollfd.allocate(arena);
                pollfd.fd(watch, descriptor);
                pollfd.events(watch, (short) Libc.POLLIN());
                if (Libc.poll(watch, 1, timeoutMillis) <= 0) {
                    return 0;
                }
                MemorySegment buffer = arena.allocate(into.length);
                int count = (int) Libc.read(descriptor, buffer, into.length);
                if (count <= 0) {
                    throw new EOFException("the launcher closed the connection");
                }
                MemorySegment.copy(buffer, JAVA_BYTE, 0, into, 0, count);
                return count;
            }
        }

        /** The descriptor stays open: some launchers take its closing for the rank's end. */
        @Override
        public void close() {}
    }

    /** A connection to {@code PMI_PORT}. */
    record Connected(Socket socket) implements PmiStream {
        static Connected to(InetSocketAddress address, int timeoutMillis) throws IOException {
            Socket socket = new Socket(Proxy.NO_PROXY);
            try {
                socket.connect(new InetSocketAddress(address.getHostString(), address.getPort()), timeoutMillis);
                socket.setTcpNoDelay(true);
                return new Connected(socket);
            } catch (IOException e) {
                socket.close();
                throw e;
            }
        }

        @Override
        public void write(byte[] bytes) throws IOException {
            socket.getOutputStream().write(bytes);
        }

        @Override
        public int read(byte[] into, int timeoutMillis) throws IOException {
            socket.setSoTimeout(timeoutMillis);
            try {
                int count = socket.getInputStream().read(into);
                if (count < 0) {
                    throw new EOFException("the launcher closed the connection");
                }
                return count;
            } catch (SocketTimeoutException _) {
                return 0;
            }
        }

        @Override
        public void close() throws IOException {
            socket.close();
        }
    }
}
