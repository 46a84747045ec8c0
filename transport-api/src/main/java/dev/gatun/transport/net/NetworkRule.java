package dev.gatun.transport.net;

import java.math.BigInteger;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** One entry of the {@link HostAddresses#NETWORK} setting. */
public sealed interface NetworkRule {

    /** {@return whether the rule admits {@code address}, which is on the interface called {@code name}} */
    boolean matches(String name, InetAddress address);

    /** {@return the rules in a list separated by commas or spaces} */
    static List<NetworkRule> parseAll(String text) {
        List<NetworkRule> rules = new ArrayList<>();
        for (String word : text.replace(',', ' ').split(" ", -1)) {
            if (!word.isBlank()) {
                rules.add(parse(word.strip().toLowerCase(Locale.ROOT)));
            }
        }
        return List.copyOf(rules);
    }

    private static NetworkRule parse(String word) {
        if (word.matches("[a-z][\\w.-]*(:\\w+)?\\*?")) {
            return new Name(word);
        }
        String[] parts = word.split("/", 2);
        try {
            InetAddress base = InetAddress.ofLiteral(parts[0]);
            int allBits = base.getAddress().length * Byte.SIZE;
            int bits = parts.length == 1 ? allBits : Integer.parseInt(parts[1]);
            // The JDK reads 10.1 as 10.0.0.1, which is not what someone who types 10.1/16 means.
            boolean whole = parts[0].contains(":") || parts[0].split("\\.", -1).length == 4;
            if (whole && bits >= 0 && bits <= allBits) {
                return new Subnet(base, bits);
            }
        } catch (IllegalArgumentException _) {
            // Refused below, with the forms that are right.
        }
        throw new IllegalArgumentException(
                "expected interfaces or subnets such as eth0, ib*, 10.1.0.0/16 or fd00::/64, not '" + word + "'");
    }

    /** An interface's name, or the start of one before a {@code *}. */
    record Name(String pattern) implements NetworkRule {
        @Override
        public boolean matches(String name, InetAddress address) {
            String lower = name.toLowerCase(Locale.ROOT);
            return pattern.endsWith("*")
                    ? lower.startsWith(pattern.substring(0, pattern.length() - 1))
                    : lower.equals(pattern);
        }
    }

    /** The addresses whose first {@code bits} are those of {@code base}. */
    record Subnet(InetAddress base, int bits) implements NetworkRule {
        @Override
        public boolean matches(String name, InetAddress address) {
            byte[] ours = base.getAddress();
            byte[] theirs = address.getAddress();
            int differing =
                    new BigInteger(1, ours).xor(new BigInteger(1, theirs)).bitLength();
            return ours.length == theirs.length && differing <= ours.length * Byte.SIZE - bits;
        }
    }
}
