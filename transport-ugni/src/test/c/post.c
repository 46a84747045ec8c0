/* Puts, gets and atomics. A post is only checked and queued; its bytes move when it is reported. */
#include "stand_in.h"

#include <string.h>

enum { GET_ALIGNMENT = 4 };
static const uint64_t MAX_FMA_BYTES = 1ull << 30, MAX_BTE_BYTES = (1ull << 32) - 1;

static bool is_get(const gni_post_descriptor_t *post) {
    return post->type == GNI_POST_FMA_GET || post->type == GNI_POST_RDMA_GET;
}

static bool is_put(const gni_post_descriptor_t *post) {
    return post->type == GNI_POST_FMA_PUT || post->type == GNI_POST_RDMA_PUT;
}

/* Needs the fabric's lock. */
static gni_return_t check_local_memory(struct gni_cdm *cdm, const gni_post_descriptor_t *post) {
    if (post->type == GNI_POST_FMA_PUT) return GNI_RC_SUCCESS;
    struct registration *local = find_local(cdm, post->local_mem_hndl, post->local_addr, post->length);
    REQUIRE(local, INVALID_PARAM, "the local bytes are not registered");
    REQUIRE(is_put(post) || !(local->flags & GNI_MEM_READ_ONLY), PERMISSION_ERROR, "the local bytes are read-only");
    return GNI_RC_SUCCESS;
}

static gni_return_t check_get(const gni_post_descriptor_t *post) {
    if (fabric()->options.refuse_gets) return GNI_RC_ALIGNMENT_ERROR;
    REQUIRE(post->length > 0, INVALID_PARAM, "a get cannot be empty");
    REQUIRE(post->remote_addr % GET_ALIGNMENT == 0, ALIGNMENT_ERROR, "the remote address is not a multiple of 4");
    REQUIRE(post->length % GET_ALIGNMENT == 0, ALIGNMENT_ERROR, "the length is not a multiple of 4");
    REQUIRE(!is_gemini() || post->local_addr % GET_ALIGNMENT == 0, ALIGNMENT_ERROR,
            "the local address is not a multiple of 4");
    return GNI_RC_SUCCESS;
}

static gni_return_t check_atomic(const gni_post_descriptor_t *post) {
    gni_fma_cmd_type_t command = post->amo_cmd;
    REQUIRE(command == GNI_FMA_ATOMIC_FADD || command == GNI_FMA_ATOMIC_FAX || command == GNI_FMA_ATOMIC_CSWAP
                || (command == GNI_FMA_ATOMIC2_FSWAP && !is_gemini()),
            ILLEGAL_OP, "this device has no such atomic");
    REQUIRE(post->length == sizeof(uint64_t), INVALID_PARAM, "this atomic acts on 8 bytes");
    REQUIRE((post->remote_addr | post->local_addr) % sizeof(uint64_t) == 0, ALIGNMENT_ERROR,
            "an atomic's addresses must be multiples of 8");
    return GNI_RC_SUCCESS;
}

static gni_return_t accept_post(struct gni_ep *ep, struct gni_cq *cq, gni_post_descriptor_t *post) {
    struct gni_cdm *cdm = ep->cdm;
    bool local_event = post->cq_mode & GNI_CQMODE_LOCAL_EVENT, global_event = post->cq_mode & GNI_CQMODE_GLOBAL_EVENT;
    REQUIRE(ep->bound, INVALID_PARAM, "the endpoint is not bound");
    REQUIRE(!(local_event && global_event) || cdm->modes & GNI_CDM_MODE_DUAL_EVENTS, INVALID_PARAM,
            "local and global events together need DUAL_EVENTS");
    REQUIRE(global_event, INVALID_PARAM, "only posts with a global event are modelled");
    gni_return_t code = is_put(post) ? GNI_RC_SUCCESS : is_get(post) ? check_get(post) : check_atomic(post);
    if (code != GNI_RC_SUCCESS) return code;
    fabric_lock();
    code = check_local_memory(cdm, post);
    fabric_unlock();
    if (code != GNI_RC_SUCCESS) return code;
    if (!has_room(cq) || HAPPENS(cdm, busy_rate)) return GNI_RC_ERROR_RESOURCE;
    struct operation operation = {.ep = ep, .post = post};
    memcpy(&operation.as_posted, post, sizeof *post);
    add_pending(cq, operation);
    return GNI_RC_SUCCESS;
}

gni_return_t GNI_PostFma(gni_ep_handle_t ep, gni_post_descriptor_t *post) {
    ENTER(ep, EP);
    REQUIRE(post->type == GNI_POST_FMA_PUT || post->type == GNI_POST_FMA_GET || post->type == GNI_POST_AMO,
            INVALID_PARAM, "not a type for FMA");
    REQUIRE(post->length <= MAX_FMA_BYTES, INVALID_PARAM, "too long for FMA");
    return accept_post(ep, ep->cq, post);
}

gni_return_t GNI_PostRdma(gni_ep_handle_t ep, gni_post_descriptor_t *post) {
    ENTER(ep, EP);
    struct gni_cq *cq = post->src_cq_hndl;
    REQUIRE(post->type == GNI_POST_RDMA_PUT || post->type == GNI_POST_RDMA_GET, INVALID_PARAM, "not a type for BTE");
    REQUIRE(post->length > 0 && post->length <= MAX_BTE_BYTES, INVALID_PARAM, "empty, or too long for BTE");
    REQUIRE(cq && cq->magic == CQ_MAGIC && cq->cdm == cdm && cq->ring == NO_RING, INVALID_PARAM,
            "src_cq_hndl is not a local queue of this domain");
    return accept_post(ep, cq, post);
}

/* Atomic with other atomics, through the fabric's lock, and like the hardware not with the target's CPU. */
static bool apply_atomic(pid_t target, const gni_post_descriptor_t *post) {
    uint64_t old, first = post->first_operand, second = post->second_operand;
    if (!copy_from(target, post->remote_addr, &old, sizeof old)) return false;
    uint64_t new = post->amo_cmd == GNI_FMA_ATOMIC_FADD    ? old + first
                   : post->amo_cmd == GNI_FMA_ATOMIC_FAX   ? (old & first) ^ second
                   : post->amo_cmd == GNI_FMA_ATOMIC_CSWAP ? (old == first ? second : old)
                                                           : first;
    *(uint64_t *)post->local_addr = old;
    return copy_to(target, post->remote_addr, &new, sizeof new);
}

static void count_post(const gni_post_descriptor_t *post) {
#define COUNT_MOVE(kind) COUNT(kind##s, 1); COUNT(kind##_bytes, post->length)
    switch (post->type) {
    case GNI_POST_FMA_PUT: COUNT_MOVE(fma_put); break;
    case GNI_POST_FMA_GET: COUNT_MOVE(fma_get); break;
    case GNI_POST_RDMA_PUT: COUNT_MOVE(bte_put); break;
    case GNI_POST_RDMA_GET: COUNT_MOVE(bte_get); break;
    case GNI_POST_AMO: COUNT(atomics, 1); break;
    }
}

static enum status move(struct gni_ep *ep, const gni_post_descriptor_t *post) {
    struct registration *remote = find_remote(ep, post->remote_mem_hndl, post->remote_addr, post->length);
    if (check_local_memory(ep->cdm, post) != GNI_RC_SUCCESS || !remote) return STATUS_UNREACHABLE;
    if (!is_get(post) && remote->flags & GNI_MEM_READ_ONLY) return STATUS_UNREACHABLE;

    bool fails = post->type == GNI_POST_AMO ? HAPPENS(ep->cdm, atomic_error_rate) : HAPPENS(ep->cdm, error_rate);
    uint64_t length = fails ? post->length / 2 : post->length;
    pid_t target = remote->owner.pid;
    bool moved = is_put(post)   ? copy_to(target, post->remote_addr, (void *)post->local_addr, length)
                 : is_get(post) ? copy_from(target, post->remote_addr, (void *)post->local_addr, length)
                                : apply_atomic(target, post);
    if (!moved) return STATUS_UNREACHABLE;
    if (fails) {
        COUNT(injected_errors, 1);
        return STATUS_RECOVERABLE;
    }
    count_post(post);
    if (post->cq_mode & GNI_CQMODE_REMOTE_EVENT) raise_remote_event(ep, remote, GNI_CQ_EVENT_TYPE_POST);
    return STATUS_OK;
}

enum status finish_post(struct operation *operation) {
    if (memcmp(operation->post, &operation->as_posted, sizeof operation->as_posted) != 0) {
        violation(GNI_RC_DESCRIPTOR_ERROR, __func__, "the descriptor changed while it was in flight");
    }
    fabric_lock();
    enum status status = move(operation->ep, &operation->as_posted);
    fabric_unlock();
    return status;
}
