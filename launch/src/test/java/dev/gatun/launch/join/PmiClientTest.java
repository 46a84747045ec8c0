package dev.gatun.launch.join;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.gatun.transport.GatunException;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Against scripted answers; the lab runs the real servers. */
class PmiClientTest {
    private static final String START = """
            pmi_version=1 cmd=response_to_init rc=0
            cmd=maxes  vallen_max=10 keylen_max=64 future=1\r
            cmd=my_kvsname kvsname=job
            """;
    private static final String BARRIER = """
            cmd=publish_result rc=-1 msg=command not implemented
            cmd=barrier_out
            """;
    private static final String PORT_SESSION = """
            cmd=initack
            cmd=set size=4
            cmd=set rank=3
            cmd=set debug=0
            """ + START + BARRIER + """
            cmd=get_result value=ab12x1f9
            cmd=get_result rc=0 msg=success value=0x7f0000
            cmd=get_result value=01_
            cmd=finalize_ack
            """;

    /** Answers in pieces of up to 7 bytes. At the end it hangs up, or falls silent. */
    private static final class Script implements PmiStream {
        final StringBuilder requests = new StringBuilder();
        private final byte[] answers;
        private final boolean hangsUp;
        private int position;

        Script(String answers, boolean hangsUp) {
            this.answers = answers.getBytes(ISO_8859_1);
            this.hangsUp = hangsUp;
        }

        @Override
        public void write(byte[] bytes) {
            requests.append(new String(bytes, ISO_8859_1));
        }

        @Override
        public int read(byte[] into, int timeoutMillis) throws IOException {
            int count = Math.min(1 + position % 7, answers.length - position);
            if (count == 0 && hangsUp) {
                throw new EOFException("hung up");
            }
            System.arraycopy(answers, position, into, 0, count);
            position += count;
            return count;
        }

        @Override
        public void close() {}
    }

    private static PmiClient started(Script script, Duration timeout) {
        PmiClient client = new PmiClient(script, timeout);
        client.start(0, 4);
        return client;
    }

    private static PmiClient started(String answers) {
        return started(new Script(START + answers, true), Duration.ofMinutes(1));
    }

    private static Invitation converse(String answers) {
        PmiClient client = new PmiClient(new Script(answers, true), Duration.ofMinutes(1));
        client.startAs(3);
        Invitation invitation = Invitation.parse(client.fetch());
        client.finish();
        return invitation;
    }

    @Test
    void joinsThePiecesOfAValueWhateverTheFieldOrder() {
        InetSocketAddress address = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 8080);
        assertThat(converse(PORT_SESSION)).isEqualTo(new Invitation("ab12", List.of(address)));
    }

    @Test
    void splitsAValueToFitTheServer() {
        Script script = new Script(START + "cmd=put_result\n".repeat(2) + BARRIER, true);
        started(script, Duration.ofMinutes(1)).publish("0123456789abcdef");
        assertThat(script.requests.toString())
                .contains("key=gatun-0 value=01234567\n", "key=gatun-1 value=89abcdef_\n")
                .endsWith("cmd=barrier_in\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            true  | value=(vector,(0,1,4))
            true  | value=(vector,(0,1,1),(0,1,3))
            false | value=(vector,(0,2,2))
            false | value=(vector,(0,1,3),(1,1,1))
            false | value=
            false | rc=-1
            """)
    void onlyAMappingOfOneNodeMeansOneHost(boolean oneHost, String answer) {
        assertThat(started("cmd=get_result " + answer + "\n").isOneHost()).isEqualTo(oneHost);
    }

    @Test
    void aBarrierThatNeverEndsTimesOut() {
        Script script = new Script(START + "cmd=publish_result rc=-1\n", false);
        assertThatThrownBy(started(script, Duration.ofMillis(300))::fetch)
                .hasMessageContaining("some of the 4 ranks did not join the job within 300ms");
    }

    @Test
    void anEndlessLineIsRefused() {
        assertThatThrownBy(started("x".repeat(70_000))::fetch).hasMessageContaining("a line of over");
    }

    @Test
    void damagedAnswersGiveAClearErrorThatKeepsTheSecret() {
        Random random = new Random(6);
        String alphabet = "= \n\r\t\0_x-09azÿ";
        int refused = 0;
        for (int trial = 0; trial < 5000; trial++) {
            StringBuilder answers = new StringBuilder(PORT_SESSION);
            for (int damage = 1 + random.nextInt(3); damage > 0; damage--) {
                int at = random.nextInt(answers.length());
                char other = alphabet.charAt(random.nextInt(alphabet.length()));
                answers.replace(
                        at, at + random.nextInt(4), String.valueOf(other).repeat(random.nextInt(12)));
            }
            Throwable failure = catchThrowable(() -> converse(answers.toString()));
            if (failure != null) {
                refused++;
                assertThat(failure)
                        .as("%s", answers)
                        .isInstanceOf(GatunException.class)
                        .hasMessageNotContaining("ab12");
            }
        }
        assertThat(refused).isGreaterThan(2500);
    }
}
