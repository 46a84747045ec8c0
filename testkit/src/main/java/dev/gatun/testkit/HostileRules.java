package dev.gatun.testkit;

import dev.gatun.transport.spi.GetAlignment;
import dev.gatun.transport.spi.Limits;
import dev.gatun.transport.spi.Limits.Access;
import dev.gatun.transport.spi.Limits.Atomics;

/**
 * The device that a {@link HostileFabric} imitates.
 *
 * @param limits what it advertises, and enforces
 * @param queueDepth how many messages to one peer, and how many transfers, can be under way
 * @param registrationLimit how many registrations one transport can hold
 * @param connectsLazily whether two ranks connect on first use, which needs both to poll
 * @param staleKeyBreaksLink whether using a withdrawn key breaks the connection, as on a verbs device
 */
public record HostileRules(
        Limits limits, int queueDepth, int registrationLimit, boolean connectsLazily, boolean staleKeyBreaksLink) {
    /** A get's remote address and length are multiples of 4. */
    public static final HostileRules ARIES = new HostileRules(
            new Limits(16, 1024, 4096, Access.DEVICE, 64 * 1024, new GetAlignment(4, 4, 1), Atomics.DEVICE, 4),
            4,
            48,
            true,
            false);

    /** A get's local address is a multiple of 4 too. */
    public static final HostileRules GEMINI = new HostileRules(
            new Limits(0, 512, 2048, Access.DEVICE, 1 << 20, new GetAlignment(4, 4, 4), Atomics.DEVICE, 8),
            3,
            48,
            false,
            true);

    /** Messages only, as over a socket. */
    public static final HostileRules SEND_ONLY = new HostileRules(Limits.sendOnly(700, 3001), 2, 0, true, false);

    /** The smallest messages and queues, three different alignments, and no atomics. */
    public static final HostileRules ODD = new HostileRules(
            new Limits(5, 33, Limits.MIN_SEND_BYTES, Access.DEVICE, 1001, new GetAlignment(8, 2, 32), Atomics.NONE, 1),
            1,
            48,
            true,
            false);

    /** The caller's CPU copies, as over shared memory, but there is no shared heap. */
    public static final HostileRules MAPPED = new HostileRules(
            new Limits(24, 1024, 4096, Access.MAPPED, 50_000, GetAlignment.NONE, Atomics.COHERENT, 4),
            2,
            48,
            false,
            false);

    /** {@return these rules with another limit on registrations} */
    public HostileRules withRegistrationLimit(int limit) {
        return new HostileRules(limits, queueDepth, limit, connectsLazily, staleKeyBreaksLink);
    }
}
