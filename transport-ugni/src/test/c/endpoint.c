/* Endpoints. */
#include "stand_in.h"

#include <stdlib.h>

gni_return_t GNI_EpCreate(gni_nic_handle_t nic, gni_cq_handle_t cq, gni_ep_handle_t *out) {
    ENTER(nic, NIC);
    REQUIRE(cq && cq->magic == CQ_MAGIC && cq->cdm == cdm, INVALID_PARAM, "not a queue of this domain");
    REQUIRE(cq->ring == NO_RING, INVALID_PARAM, "one queue cannot take both local and remote events");
    struct gni_ep *ep = malloc(sizeof *ep);
    if (!ep) return GNI_RC_ERROR_NOMEM;
    *ep = (struct gni_ep){.magic = EP_MAGIC, .cdm = cdm, .cq = cq};
    cq->endpoints++;
    cdm->objects++;
    *out = ep;
    return GNI_RC_SUCCESS;
}

gni_return_t GNI_EpBind(gni_ep_handle_t ep, uint32_t address, uint32_t instance) {
    ENTER(ep, EP);
    REQUIRE(!ep->bound, INVALID_PARAM, "the endpoint is bound already");
    ep->bound = true;
    ep->remote_address = address;
    ep->remote_instance = ep->local_event = instance;
    ep->remote_event = cdm->identity.instance;
    return GNI_RC_SUCCESS;
}

gni_return_t GNI_EpSetEventData(gni_ep_handle_t ep, uint32_t local, uint32_t remote) {
    ENTER(ep, EP);
    ep->local_event = local;
    ep->remote_event = remote;
    return GNI_RC_SUCCESS;
}

gni_return_t GNI_EpUnbind(gni_ep_handle_t ep) {
    ENTER(ep, EP);
    if (ep->outstanding > 0) return GNI_RC_NOT_DONE;
    *ep = (struct gni_ep){.magic = EP_MAGIC, .cdm = cdm, .cq = ep->cq};
    return GNI_RC_SUCCESS;
}

gni_return_t GNI_EpDestroy(gni_ep_handle_t ep) {
    ENTER(ep, EP);
    REQUIRE(ep->outstanding == 0, ERROR_RESOURCE, "operations are in flight");
    ep->cq->endpoints--;
    cdm->objects--;
    free(ep);
    return GNI_RC_SUCCESS;
}
