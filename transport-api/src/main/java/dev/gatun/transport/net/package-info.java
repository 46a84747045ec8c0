/** What the rendezvous and the TCP transport share: authentication, address choice and detection of a cut link. */
@NullMarked
package dev.gatun.transport.net;

import org.jspecify.annotations.NullMarked;
