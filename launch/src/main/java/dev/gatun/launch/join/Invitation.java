package dev.gatun.launch.join;

import dev.gatun.transport.GatunException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/**
 * What rank 0 publishes through a process manager: hexadecimal fields with an {@code x} between them, since PMI values
 * cannot hold spaces or {@code =}. Every protocol version keeps this form, so that their handshake can tell them apart.
 *
 * @param addresses where the hub may be reached, best first, all with one port
 */
record Invitation(String secret, List<InetSocketAddress> addresses) {
    String text() {
        StringBuilder text = new StringBuilder(secret);
        text.append('x').append(Integer.toHexString(addresses.getFirst().getPort()));
        for (InetSocketAddress address : addresses) {
            text.append('x')
                    .append(HexFormat.of().formatHex(address.getAddress().getAddress()));
        }
        return text.toString();
    }

    static Invitation parse(String text) {
        String[] fields = text.split("x", -1);
        List<InetSocketAddress> addresses = new ArrayList<>();
        try {
            for (int i = 2; i < fields.length; i++) {
                InetAddress host = InetAddress.getByAddress(HexFormat.of().parseHex(fields[i]));
                addresses.add(new InetSocketAddress(host, HexFormat.fromHexDigits(fields[1])));
            }
        } catch (IllegalArgumentException | UnknownHostException _) {
            addresses.clear();
        }
        if (addresses.isEmpty() || fields[0].isEmpty()) {
            throw new GatunException("the launcher did not deliver rank 0's address intact");
        }
        return new Invitation(fields[0], addresses);
    }

    @Override
    public String toString() {
        return addresses.toString();
    }
}
