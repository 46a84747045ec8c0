/* Registrations. A handle is a slot and a serial number, so a stale one matches nothing. Bounds hold to the byte. */
#include "stand_in.h"

static struct registration *find(gni_mem_handle_t handle, uint64_t address, uint64_t length) {
    if (handle.qword1 >= MAX_REGISTRATIONS || handle.qword2 == 0) return NULL;
    struct registration *found = &fabric()->registrations[handle.qword1];
    bool covers = address >= found->address && length <= found->length
                  && address - found->address <= found->length - length;
    return found->serial == handle.qword2 && covers ? found : NULL;
}

static bool is_owned_by(struct registration *found, uint32_t address, uint32_t instance, uint32_t cookie) {
    return found && found->owner.address == address && found->owner.instance == instance
           && found->owner.cookie == cookie;
}

struct registration *find_local(struct gni_cdm *cdm, gni_mem_handle_t handle, uint64_t address, uint64_t length) {
    struct registration *found = find(handle, address, length);
    return is_owned_by(found, cdm->identity.address, cdm->identity.instance, cdm->identity.cookie) ? found : NULL;
}

struct registration *find_remote(struct gni_ep *ep, gni_mem_handle_t handle, uint64_t address, uint64_t length) {
    struct registration *found = find(handle, address, length);
    return is_owned_by(found, ep->remote_address, ep->remote_instance, ep->cdm->identity.cookie) ? found : NULL;
}

static gni_return_t claim(struct registration wanted, struct gni_cq *cq, gni_mem_handle_t *handle) {
    struct fabric *shared = fabric();
    if (shared->counts.live_registrations >= shared->options.registration_limit) return GNI_RC_ERROR_RESOURCE;
    uint64_t slot = 0;
    while (slot < MAX_REGISTRATIONS && shared->registrations[slot].serial != 0) slot++;
    if (slot == MAX_REGISTRATIONS) return GNI_RC_ERROR_RESOURCE;
    if (cq && cq->ring == NO_RING && (cq->ring = open_ring(cq->capacity)) == NO_RING) return GNI_RC_ERROR_RESOURCE;
    wanted.ring = cq ? cq->ring : NO_RING;
    wanted.serial = ++shared->last_serial;
    if (cq) shared->rings[cq->ring].registrations++;
    shared->registrations[slot] = wanted;
    COUNT(registrations, 1);
    COUNT(live_registrations, 1);
    *handle = (gni_mem_handle_t){slot, wanted.serial};
    return GNI_RC_SUCCESS;
}

gni_return_t GNI_MemRegister(gni_nic_handle_t nic, uint64_t address, uint64_t length, gni_cq_handle_t cq,
                             uint32_t flags, uint32_t vmdh_index, gni_mem_handle_t *handle) {
    ENTER(nic, NIC);
    char byte;
    REQUIRE(length > 0, INVALID_PARAM, "the length is 0");
    REQUIRE(vmdh_index == (uint32_t)-1, INVALID_PARAM, "the descriptor index must be -1");
    REQUIRE(!cq || (cq->magic == CQ_MAGIC && cq->cdm == cdm), INVALID_PARAM, "not a queue of this domain");
    REQUIRE(!cq || cq->endpoints == 0, INVALID_PARAM, "one queue cannot take both local and remote events");
    REQUIRE(copy_from(cdm->identity.pid, address, &byte, 1)
                && copy_from(cdm->identity.pid, address + length - 1, &byte, 1),
            INVALID_PARAM, "the memory is not mapped");
    struct registration wanted = {.owner = cdm->identity, .address = address, .length = length, .flags = flags};
    fabric_lock();
    gni_return_t code = claim(wanted, cq, handle);
    fabric_unlock();
    cdm->objects += code == GNI_RC_SUCCESS;
    return code;
}

gni_return_t GNI_MemDeregister(gni_nic_handle_t nic, gni_mem_handle_t *handle) {
    ENTER(nic, NIC);
    fabric_lock();
    uint64_t start = fabric()->registrations[handle->qword1 % MAX_REGISTRATIONS].address;
    struct registration *found = find_local(cdm, *handle, start, 0);
    if (found) {
        if (found->ring != NO_RING) fabric()->rings[found->ring].registrations--;
        found->serial = 0;
        COUNT(live_registrations, -1);
    }
    fabric_unlock();
    REQUIRE(found, INVALID_PARAM, "not a live registration of this domain");
    cdm->objects--;
    return GNI_RC_SUCCESS;
}
