package dev.gatun.collectives;

import dev.gatun.testkit.HostileFabric;
import dev.gatun.testkit.HostileRules;
import dev.gatun.transport.Job;

/** Tagged messages with tiny queues, late and reordered completions, and the strictest alignment rule. */
class HostileMessagingTest extends MessagingTest {
    @Override
    void run(int ranks, Job.Body<Communicator> body) {
        new HostileFabric(HostileRules.GEMINI).run(ranks, job -> body.run(Communicator.open(job)));
    }
}
