/* Completion entries, and the rings that carry remote events between processes. */
#include "stand_in.h"

#include <stdio.h>

/* The layout is this library's own and is scrambled, so only the accessors can read an entry. */
enum { DATA_SHIFT = 13, TYPE_SHIFT = 47, OVERRUN_SHIFT = 51, STATUS_SHIFT = 55 };
static const uint64_t SCRAMBLE = 0x5a5a5a5a5a5a5a5a;

gni_cq_entry_t make_entry(unsigned type, uint32_t data, enum status status) {
    return ((uint64_t)data << DATA_SHIFT | (uint64_t)type << TYPE_SHIFT | (uint64_t)status << STATUS_SHIFT) ^ SCRAMBLE;
}

static uint64_t field(gni_cq_entry_t entry, int shift, int bits) {
    return (entry ^ SCRAMBLE) >> shift & ((1ull << bits) - 1);
}

enum status entry_status(gni_cq_entry_t entry) {
    return field(entry, STATUS_SHIFT, 2);
}

uint64_t gni_cq_get_type(gni_cq_entry_t entry) {
    return field(entry, TYPE_SHIFT, 2);
}

uint64_t gni_cq_get_inst_id(gni_cq_entry_t entry) {
    return field(entry, DATA_SHIFT, is_gemini() ? 32 : 24);
}

uint64_t gni_cq_get_msg_id(gni_cq_entry_t entry) {
    return field(entry, DATA_SHIFT, 32);
}

uint64_t gni_cq_overrun(gni_cq_entry_t entry) {
    return field(entry, OVERRUN_SHIFT, 1);
}

gni_return_t GNI_CqErrorStr(gni_cq_entry_t entry, void *text, uint32_t capacity) {
    const char *words = entry_status(entry) == STATUS_RECOVERABLE ? "packet lost" : "no such memory at the target";
    return (uint32_t)snprintf(text, capacity, "%s", words) < capacity ? GNI_RC_SUCCESS : GNI_RC_SIZE_ERROR;
}

gni_return_t GNI_CqErrorRecoverable(gni_cq_entry_t entry, uint32_t *recoverable) {
    REQUIRE(entry_status(entry) != STATUS_OK, INVALID_STATE, "the entry is not an error");
    *recoverable = entry_status(entry) == STATUS_RECOVERABLE;
    return GNI_RC_SUCCESS;
}

/* Needs the fabric's lock. */
int open_ring(uint32_t capacity) {
    for (int i = 0; i < MAX_RINGS; i++) {
        if (!fabric()->rings[i].used) {
            fabric()->rings[i] = (struct ring){.used = true, .capacity = capacity};
            return i;
        }
    }
    return NO_RING;
}

/* Needs the fabric's lock. */
void raise_remote_event(struct gni_ep *from, struct registration *target, unsigned type) {
    if (target->ring == NO_RING) return;
    struct ring *ring = &fabric()->rings[target->ring];
    if (ring->tail - ring->head == ring->capacity || HAPPENS(from->cdm, overrun_rate)) {
        ring->overrun = true;
        COUNT(overruns, 1);
        return;
    }
    fabric()->ring_events[target->ring][ring->tail % ring->capacity] = make_entry(type, from->remote_event, STATUS_OK);
    ring->tail++;
}

gni_return_t next_remote_event(struct gni_cq *cq, gni_cq_entry_t *entry) {
    struct ring *ring = &fabric()->rings[cq->ring];
    struct gni_cdm *cdm = cq->cdm;
    if (cdm->visibility == EARLY_EVENT_GIVEN) {
        /* The client finds the queue empty, and so looks for the message in vain. */
        cdm->visibility = HIDDEN;
        return GNI_RC_NOT_DONE;
    }
    cdm->visibility = VISIBLE;
    if (ring->overrun && atomic_exchange(&ring->overrun, false)) {
        *entry = make_entry(GNI_CQ_EVENT_TYPE_SMSG, -1, STATUS_OK) ^ 1ull << OVERRUN_SHIFT;
        return GNI_RC_ERROR_RESOURCE;
    }
    if (ring->head == ring->tail) return GNI_RC_NOT_DONE;
    *entry = fabric()->ring_events[cq->ring][ring->head % ring->capacity];
    if (gni_cq_get_type(*entry) == GNI_CQ_EVENT_TYPE_SMSG && HAPPENS(cdm, early_rate)) {
        /* The event stays queued, and comes again once its message can be read. */
        cdm->visibility = EARLY_EVENT_GIVEN;
        cdm->hidden_sender = gni_cq_get_msg_id(*entry);
    } else {
        ring->head++;
    }
    return GNI_RC_SUCCESS;
}
