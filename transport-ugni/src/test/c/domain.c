/* The device and its communication domains. */
#include "stand_in.h"

#include <stdlib.h>
#include <unistd.h>

/* The tag that lab/ugni-sim also hands out. */
enum { PTAG = 73 };

void leave_domain(struct gni_cdm **cdm) {
    atomic_flag_clear(&(*cdm)->entered);
}

gni_return_t GNI_GetDeviceType(gni_nic_device_t *type) {
    *type = fabric()->options.device;
    return GNI_RC_SUCCESS;
}

gni_return_t GNI_GetVersion(uint32_t *version) {
    *version = 0x005c0000;
    return GNI_RC_SUCCESS;
}

gni_return_t GNI_GetPtag(uint32_t device, uint32_t cookie, uint8_t *ptag) {
    if (device != 0 || cookie == 0) return GNI_RC_NO_MATCH;
    *ptag = PTAG;
    return GNI_RC_SUCCESS;
}

gni_return_t GNI_CdmCreate(uint32_t instance, uint8_t ptag, uint32_t cookie, uint32_t modes, gni_cdm_handle_t *out) {
    REQUIRE(modes & GNI_CDM_MODE_ERR_NO_KILL, INVALID_PARAM, "without ERR_NO_KILL a failed transfer kills the process");
    struct gni_cdm *cdm = calloc(1, sizeof *cdm);
    if (!cdm) return GNI_RC_ERROR_NOMEM;
    cdm->magic = CDM_MAGIC;
    cdm->cdm = cdm;
    /* Each process is a node of its own, so that a wrong address is noticed. A wrong tag spoils the cookie. */
    cdm->identity = (struct identity){getpid(), getpid() ^ 0x2a5, instance, ptag == PTAG ? cookie : 0};
    cdm->modes = modes;
    cdm->dice = fabric()->options.seed * 1000003 + COUNT(domains, 1);
    *out = cdm;
    return GNI_RC_SUCCESS;
}

static gni_return_t claim_identity(struct gni_cdm *cdm) {
    struct identity *domains = fabric()->domains, *me = &cdm->identity;
    cdm->slot = -1;
    for (int i = MAX_DOMAINS - 1; i >= 0; i--) {
        if (domains[i].pid == 0) cdm->slot = i;
        bool taken = domains[i].pid == me->pid && domains[i].instance == me->instance;
        REQUIRE(!taken || domains[i].cookie != me->cookie, INVALID_STATE, "the instance id is in use on this node");
    }
    if (cdm->slot < 0) return GNI_RC_ERROR_RESOURCE;
    domains[cdm->slot] = *me;
    return GNI_RC_SUCCESS;
}

gni_return_t GNI_CdmAttach(gni_cdm_handle_t handle, uint32_t device, uint32_t *address, gni_nic_handle_t *nic) {
    ENTER(handle, CDM);
    REQUIRE(!cdm->nic.magic, INVALID_STATE, "the domain is attached already");
    if (device != 0 && device != (uint32_t)-1) return GNI_RC_NO_MATCH;
    if (cdm->identity.cookie == 0) return GNI_RC_PERMISSION_ERROR;
    if (HAPPENS(cdm, busy_rate)) return GNI_RC_NOT_DONE;
    fabric_lock();
    gni_return_t code = claim_identity(cdm);
    fabric_unlock();
    if (code != GNI_RC_SUCCESS) return code;
    cdm->nic = (struct gni_nic){NIC_MAGIC, cdm};
    *address = cdm->identity.address;
    *nic = &cdm->nic;
    return GNI_RC_SUCCESS;
}

static gni_return_t detach(gni_cdm_handle_t handle) {
    ENTER(handle, CDM);
    REQUIRE(cdm->objects == 0, ERROR_RESOURCE, "a queue, an endpoint or a registration is left in the domain");
    if (cdm->nic.magic) {
        fabric_lock();
        fabric()->domains[cdm->slot].pid = 0;
        fabric_unlock();
    }
    cdm->magic = cdm->nic.magic = 0;
    return GNI_RC_SUCCESS;
}

gni_return_t GNI_CdmDestroy(gni_cdm_handle_t handle) {
    gni_return_t code = detach(handle);
    if (code == GNI_RC_SUCCESS) free(handle);
    return code;
}
