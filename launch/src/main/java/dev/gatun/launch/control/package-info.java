/**
 * The control plane, which is the same under every launcher. Each rank holds one authenticated TCP connection to the
 * job's {@link dev.gatun.launch.control.Hub}, which runs in the local launcher or else in rank 0. Exchanges and notices
 * travel over it, and its end is a rank's death. Only the kernel judges liveness, so a paused JVM is never taken for
 * dead.
 */
package dev.gatun.launch.control;
