/**
 * What a transport or a launcher implements. Applications do not need this package.
 *
 * <p>The life cycle of a transport: its {@link dev.gatun.transport.spi.TransportProvider} is found through {@link
 * java.util.ServiceLoader} and probed; ranks compare the results and each pair takes the best transport it has in
 * common; the rank opens one {@link dev.gatun.transport.spi.Device} for it; each channel opens one {@link
 * dev.gatun.transport.spi.Transport} on that device, exchanges its address, connects and polls.
 *
 * <p>Transports state their {@link dev.gatun.transport.spi.Limits} and make device calls. Alignment, chunking,
 * retries, staging and whatever a device lacks are the channel's work.
 */
@NullMarked
package dev.gatun.transport.spi;

import org.jspecify.annotations.NullMarked;
