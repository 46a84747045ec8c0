package dev.gatun.transport.ugni;

import static dev.gatun.transport.ugni.bindings.Gni.GNI_CdmAttach;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_CdmCreate;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_CdmDestroy;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_CqCreate;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_CqDestroy;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_CqGetEvent;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_EpBind;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_EpCreate;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_EpDestroy;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_EpUnbind;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_GetCompleted;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_MemDeregister;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_MemRegister;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_PostFma;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_PostRdma;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_SmsgGetNextWTag;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_SmsgInit;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_SmsgRelease;
import static dev.gatun.transport.ugni.bindings.Gni.GNI_SmsgSendWTag;
import static dev.gatun.transport.ugni.bindings.Gni.gni_cq_get_inst_id;
import static dev.gatun.transport.ugni.bindings.Gni.gni_cq_get_type;
import static dev.gatun.transport.ugni.bindings.Gni.gni_cq_overrun;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_CDM_MODE_ERR_NO_KILL;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_CQMODE_GLOBAL_EVENT;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_CQMODE_LOCAL_EVENT;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_CQ_EVENT_TYPE_POST;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_CQ_NOBLOCK;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_FMA_ATOMIC2_FSWAP;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_FMA_ATOMIC_FADD;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_MEM_READ_ONLY;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_POST_AMO;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_POST_FMA_GET;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_POST_FMA_PUT;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_POST_RDMA_GET;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_POST_RDMA_PUT;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_RC_ERROR_RESOURCE;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_RC_NOT_DONE;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_RC_NO_MATCH;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_RC_TRANSACTION_ERROR;
import static dev.gatun.transport.ugni.bindings.GniTypes.GNI_SMSG_TYPE_MBOX;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gatun.transport.ugni.bindings.gni_mem_handle_t;
import dev.gatun.transport.ugni.bindings.gni_post_descriptor_t;
import dev.gatun.transport.ugni.bindings.gni_smsg_attr_t;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The stand-in is only worth its verdicts if it refuses what the hardware would. */
@Tag("lab")
class StandInTest {
    private static final int MESSAGE_BYTES = 64;
    private static final int CREDITS = 2;
    private static final int BYTES = 4096;

    @RegisterExtension
    final StandIn standIn = new StandIn();

    private final Arena arena = Arena.ofAuto();
    private final MemorySegment out = arena.allocate(2 * Long.BYTES, Long.BYTES);
    private final MemorySegment memory = arena.allocate(BYTES, BYTES);
    private final MemorySegment handle = gni_mem_handle_t.allocate(arena);
    private final MemorySegment mailbox = gni_smsg_attr_t.allocate(arena);
    private MemorySegment cdm;
    private MemorySegment nic;
    private MemorySegment localQueue;
    private MemorySegment remoteQueue;
    private MemorySegment endpoint;

    /** Makes a domain with one endpoint, bound to itself. */
    @BeforeEach
    void open() {
        standIn.set("quiet", 1);
        cdm = made(GNI_CdmCreate(1 << 24 | 5, (byte) StandIn.TAG, 7, GNI_CDM_MODE_ERR_NO_KILL(), out));
        nic = made(GNI_CdmAttach(cdm, 0, out.asSlice(Long.BYTES), out));
        int address = out.get(JAVA_INT, Long.BYTES);
        localQueue = made(GNI_CqCreate(nic, 8, 0, GNI_CQ_NOBLOCK(), MemorySegment.NULL, MemorySegment.NULL, out));
        remoteQueue = made(GNI_CqCreate(nic, 1, 0, GNI_CQ_NOBLOCK(), MemorySegment.NULL, MemorySegment.NULL, out));
        endpoint = made(GNI_EpCreate(nic, localQueue, out));
        succeeds(GNI_EpBind(endpoint, address, 1 << 24 | 5));
        succeeds(GNI_MemRegister(nic, memory.address(), BYTES, remoteQueue, 0, -1, handle));
        gni_smsg_attr_t.msg_type(mailbox, GNI_SMSG_TYPE_MBOX());
        gni_smsg_attr_t.msg_buffer(mailbox, memory);
        gni_smsg_attr_t.buff_size(mailbox, BYTES);
        gni_smsg_attr_t.mem_hndl(mailbox, handle);
        gni_smsg_attr_t.mbox_maxcredit(mailbox, (short) CREDITS);
        gni_smsg_attr_t.msg_maxsize(mailbox, MESSAGE_BYTES);
    }

    @AfterEach
    void close() {
        while (GNI_EpUnbind(endpoint) == GNI_RC_NOT_DONE()) {
            complete();
        }
        succeeds(GNI_EpDestroy(endpoint));
        succeeds(GNI_MemDeregister(nic, handle));
        succeeds(GNI_CqDestroy(localQueue));
        succeeds(GNI_CqDestroy(remoteQueue));
        succeeds(GNI_CdmDestroy(cdm));
    }

    @ParameterizedTest
    @EnumSource(Model.class)
    void misalignedGetsAreRefusedOnBothEngines(Model model) {
        standIn.imitate(model);
        for (int type : new int[] {GNI_POST_FMA_GET(), GNI_POST_RDMA_GET()}) {
            refused(submit(post(type, 0, 65, 8)), "ALIGNMENT_ERROR");
            refused(submit(post(type, 0, 64, 6)), "ALIGNMENT_ERROR");
            if (model == Model.GEMINI) {
                refused(submit(post(type, 1, 64, 8)), "ALIGNMENT_ERROR");
            } else {
                succeeds(submit(post(type, 1, 64, 8)));
            }
        }
        succeeds(submit(post(GNI_POST_RDMA_PUT(), 1, 66, 7)));
    }

    @Test
    void dataMovesOnlyAtCompletionAndOutOfOrder() {
        List<Long> posted = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            MemorySegment put = post(GNI_POST_FMA_PUT(), i, 64 + i, 1);
            succeeds(submit(put));
            posted.add(put.address());
        }
        assertThat(submit(post(GNI_POST_FMA_PUT(), 0, 64, 1))).as("a ninth").isEqualTo(GNI_RC_ERROR_RESOURCE());
        memory.set(JAVA_LONG, 0, -1);
        assertThat(memory.get(JAVA_LONG, 64)).isZero();

        List<Long> completed = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            succeeds(complete());
            completed.add(out.get(JAVA_LONG, 0));
        }
        assertThat(memory.get(JAVA_LONG, 64)).isEqualTo(-1);
        assertThat(completed).containsExactlyInAnyOrderElementsOf(posted).isNotEqualTo(posted);
    }

    @Test
    void malformedPostsAreRefused() {
        refused(GNI_PostFma(endpoint, post(GNI_POST_RDMA_PUT(), 0, 64, 8)), "INVALID_PARAM");
        refused(GNI_PostRdma(endpoint, post(GNI_POST_FMA_PUT(), 0, 64, 8)), "INVALID_PARAM");
        refused(submit(post(GNI_POST_FMA_GET(), 0, 64, 0)), "INVALID_PARAM");
        refused(submit(post(GNI_POST_RDMA_PUT(), BYTES - 4, 64, 8)), "INVALID_PARAM");
        refused(submit(post(GNI_POST_AMO(), 0, 64, 0)), "INVALID_PARAM");
        refused(submit(post(GNI_POST_AMO(), 0, 68, 8)), "ALIGNMENT_ERROR");
        standIn.imitate(Model.GEMINI);
        MemorySegment swap = post(GNI_POST_AMO(), 0, 64, 8);
        gni_post_descriptor_t.amo_cmd(swap, GNI_FMA_ATOMIC2_FSWAP());
        refused(submit(swap), "ILLEGAL_OP");
        MemorySegment dual = post(GNI_POST_FMA_PUT(), 0, 64, 8);
        gni_post_descriptor_t.cq_mode(dual, (short) (GNI_CQMODE_LOCAL_EVENT() | GNI_CQMODE_GLOBAL_EVENT()));
        refused(submit(dual), "INVALID_PARAM");
        succeeds(GNI_EpUnbind(endpoint));
        refused(submit(post(GNI_POST_FMA_PUT(), 0, 64, 8)), "INVALID_PARAM");
        refused(GNI_SmsgInit(endpoint, mailbox, mailbox), "INVALID_STATE");
    }

    @Test
    void badRemoteMemoryFailsInTheQueue() {
        succeeds(submit(post(GNI_POST_FMA_PUT(), 0, BYTES - 4, 5)));
        assertThat(complete()).isEqualTo(GNI_RC_TRANSACTION_ERROR());

        MemorySegment put = post(GNI_POST_FMA_PUT(), 0, 64, 8);
        MemorySegment readOnly = gni_post_descriptor_t.remote_mem_hndl(put);
        succeeds(GNI_MemRegister(nic, memory.address(), BYTES, MemorySegment.NULL, GNI_MEM_READ_ONLY(), -1, readOnly));
        succeeds(submit(put));
        assertThat(complete()).isEqualTo(GNI_RC_TRANSACTION_ERROR());
        succeeds(GNI_MemDeregister(nic, readOnly));
    }

    @Test
    void handlesAreUsedInTheirRolesAndFreedInOrder() {
        refused(GNI_CdmAttach(cdm, 0, out, out), "INVALID_STATE");
        refused(GNI_MemRegister(nic, memory.address(), 0, MemorySegment.NULL, 0, -1, out), "INVALID_PARAM");
        refused(GNI_MemRegister(nic, memory.address(), 8, localQueue, 0, -1, out), "INVALID_PARAM");
        refused(GNI_EpCreate(nic, remoteQueue, out), "INVALID_PARAM");
        refused(GNI_CqDestroy(localQueue), "ERROR_RESOURCE");
        refused(GNI_CqDestroy(remoteQueue), "ERROR_RESOURCE");
        refused(GNI_CdmDestroy(cdm), "ERROR_RESOURCE");
    }

    @Test
    void aMailboxMustBeLargeEnoughAndZeroed() {
        gni_smsg_attr_t.buff_size(mailbox, CREDITS * MESSAGE_BYTES);
        refused(GNI_SmsgInit(endpoint, mailbox, mailbox), "INVALID_PARAM");
        gni_smsg_attr_t.buff_size(mailbox, BYTES);
        memory.fill((byte) 1);
        refused(GNI_SmsgInit(endpoint, mailbox, mailbox), "INVALID_PARAM");
    }

    @Test
    void shortMessagesKeepToSizesCreditsTagsAndTheRemoteQueue() {
        MemorySegment message = arena.allocate(MESSAGE_BYTES + 1);
        MemorySegment tag = arena.allocateFrom(JAVA_BYTE, (byte) 2);
        succeeds(GNI_SmsgInit(endpoint, mailbox, mailbox));
        refused(GNI_SmsgRelease(endpoint), "NOT_DONE");
        refused(send(message, MESSAGE_BYTES + 1), "ERROR_RESOURCE");
        succeeds(send(message, MESSAGE_BYTES));
        succeeds(send(message, 0));
        assertThat(send(message, 0)).as("without credit").isEqualTo(GNI_RC_NOT_DONE());
        assertThat(GNI_SmsgGetNextWTag(endpoint, out, tag)).isEqualTo(GNI_RC_NO_MATCH());

        assertThat(GNI_CqGetEvent(remoteQueue, out))
                .as("two events in a queue of one")
                .isEqualTo(GNI_RC_ERROR_RESOURCE());
        assertThat(gni_cq_overrun(out.get(JAVA_LONG, 0))).isNotZero();
        succeeds(GNI_CqGetEvent(remoteQueue, out));
        assertThat(gni_cq_get_inst_id(out.get(JAVA_LONG, 0)))
                .as("cut to 24 bits")
                .isEqualTo(5);

        message.fill((byte) 1);
        standIn.expectViolations(1);
    }

    @Test
    void twoThreadsInsideOneDomainAreCaught() {
        Runnable pollUntilCaught = () -> {
            MemorySegment entry = Arena.ofAuto().allocate(JAVA_LONG);
            while (standIn.count("violations") == 0) {
                IntStream.range(0, 10_000).forEach(_ -> GNI_CqGetEvent(localQueue, entry));
            }
        };
        CompletableFuture<Void> other = CompletableFuture.runAsync(pollUntilCaught);
        pollUntilCaught.run();
        other.join();
        standIn.expectViolations(standIn.count("violations"));
        assertThat(GNI_CqGetEvent(localQueue, out)).as("one thread alone").isEqualTo(GNI_RC_NOT_DONE());
    }

    private int send(MemorySegment message, int length) {
        return GNI_SmsgSendWTag(endpoint, message, length, MemorySegment.NULL, 0, 0, (byte) 1);
    }

    private MemorySegment post(int type, long localOffset, long remoteOffset, long length) {
        MemorySegment post = gni_post_descriptor_t.allocate(arena);
        gni_post_descriptor_t.type(post, type);
        gni_post_descriptor_t.cq_mode(post, (short) GNI_CQMODE_GLOBAL_EVENT());
        gni_post_descriptor_t.local_addr(post, memory.address() + localOffset);
        gni_post_descriptor_t.local_mem_hndl(post, handle);
        gni_post_descriptor_t.remote_addr(post, memory.address() + remoteOffset);
        gni_post_descriptor_t.remote_mem_hndl(post, handle);
        gni_post_descriptor_t.length(post, length);
        gni_post_descriptor_t.src_cq_hndl(post, localQueue);
        gni_post_descriptor_t.amo_cmd(post, GNI_FMA_ATOMIC_FADD());
        return post;
    }

    private int submit(MemorySegment post) {
        int type = gni_post_descriptor_t.type(post);
        boolean bte = type == GNI_POST_RDMA_PUT() || type == GNI_POST_RDMA_GET();
        return bte ? GNI_PostRdma(endpoint, post) : GNI_PostFma(endpoint, post);
    }

    /** {@return the code of the next local event} A post's descriptor is then in {@link #out}. */
    private int complete() {
        int code;
        do {
            code = GNI_CqGetEvent(localQueue, out);
        } while (code == GNI_RC_NOT_DONE());
        long entry = out.get(JAVA_LONG, 0);
        return gni_cq_get_type(entry) == GNI_CQ_EVENT_TYPE_POST() ? GNI_GetCompleted(localQueue, entry, out) : code;
    }

    private MemorySegment made(int code) {
        succeeds(code);
        return out.get(ADDRESS, 0);
    }

    private static void succeeds(int code) {
        assertThat(Codes.name(code)).isEqualTo("GNI_RC_SUCCESS");
    }

    private void refused(int code, String expected) {
        standIn.expectViolations(1);
        assertThat(Codes.name(code)).isEqualTo("GNI_RC_" + expected);
    }
}
