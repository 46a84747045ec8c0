/* Completion queues. Local operations are reported late and in random order. */
#include "stand_in.h"

#include <stdlib.h>

gni_return_t GNI_CqCreate(gni_nic_handle_t nic, uint32_t entries, uint32_t delay, uint32_t mode, void *handler,
                          void *context, gni_cq_handle_t *out) {
    ENTER(nic, NIC);
    REQUIRE(entries > 0, INVALID_PARAM, "a queue needs entries");
    REQUIRE(mode == GNI_CQ_NOBLOCK && !delay && !handler && !context, INVALID_PARAM, "only polled queues are modelled");
    if (entries > MAX_RING_EVENTS) return GNI_RC_ERROR_RESOURCE;
    struct gni_cq *cq = malloc(sizeof *cq + entries * sizeof *cq->pending);
    if (!cq) return GNI_RC_ERROR_NOMEM;
    *cq = (struct gni_cq){.magic = CQ_MAGIC, .cdm = cdm, .capacity = entries, .ring = NO_RING};
    cdm->objects++;
    *out = cq;
    return GNI_RC_SUCCESS;
}

gni_return_t GNI_CqDestroy(gni_cq_handle_t cq) {
    ENTER(cq, CQ);
    REQUIRE(cq->endpoints == 0, ERROR_RESOURCE, "an endpoint still uses the queue");
    if (cq->ring != NO_RING) {
        REQUIRE(fabric()->rings[cq->ring].registrations == 0, ERROR_RESOURCE, "a registration still uses the queue");
        fabric_lock();
        fabric()->rings[cq->ring].used = false;
        fabric_unlock();
    }
    cdm->objects--;
    free(cq);
    return GNI_RC_SUCCESS;
}

bool has_room(struct gni_cq *cq) {
    return cq->pending_count < (cq->cdm->modes & GNI_CDM_MODE_DUAL_EVENTS ? cq->capacity / 2 : cq->capacity);
}

void add_pending(struct gni_cq *cq, struct operation operation) {
    operation.ep->outstanding++;
    cq->pending[cq->pending_count++] = operation;
}

gni_return_t GNI_CqGetEvent(gni_cq_handle_t cq, gni_cq_entry_t *entry) {
    ENTER(cq, CQ);
    if (cq->ring != NO_RING) return next_remote_event(cq, entry);
    REQUIRE(!cq->completed, INVALID_STATE, "the last event's descriptor was not collected");
    if (cq->pending_count == 0 || roll(cdm, 4) == 0) return GNI_RC_NOT_DONE;

    struct operation *chosen = &cq->pending[roll(cdm, cq->pending_count)], operation = *chosen;
    *chosen = cq->pending[--cq->pending_count];
    operation.ep->outstanding--;
    cq->completed = operation.post;
    *entry = operation.post ? make_entry(GNI_CQ_EVENT_TYPE_POST, operation.ep->local_event, finish_post(&operation))
                            : make_entry(GNI_CQ_EVENT_TYPE_SMSG, operation.message_id, finish_send(&operation));
    return entry_status(*entry) == STATUS_OK ? GNI_RC_SUCCESS : GNI_RC_TRANSACTION_ERROR;
}

gni_return_t GNI_GetCompleted(gni_cq_handle_t cq, gni_cq_entry_t entry, gni_post_descriptor_t **post) {
    ENTER(cq, CQ);
    *post = cq->completed;
    REQUIRE(*post && gni_cq_get_type(entry) == GNI_CQ_EVENT_TYPE_POST, DESCRIPTOR_ERROR, "no post has completed");
    cq->completed = NULL;
    return entry_status(entry) == STATUS_OK ? GNI_RC_SUCCESS : GNI_RC_TRANSACTION_ERROR;
}
