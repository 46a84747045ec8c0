package dev.gatun.transport.spi;

import java.util.Map;

/** Whether a transport can be used in this process. */
public sealed interface Probe {

    /**
     * The transport works.
     *
     * @param domain a short name for the ranks it reaches: two ranks reach each other if their domains are equal
     * @param limits its limits, as far as they are known before it is opened
     * @param details facts for people, such as the device, port state and MTU, in the order to print them
     */
    record Usable(String domain, Limits limits, Map<String, String> details) implements Probe {}

    /**
     * The transport does not work.
     *
     * @param reason what is missing and how to get it
     */
    record Unusable(String reason) implements Probe {}
}
