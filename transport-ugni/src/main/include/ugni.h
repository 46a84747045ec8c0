/*
 * The part of libugni's binary interface that Gatun uses, for 64-bit Linux. This is Gatun's own declaration, not
 * Cray's header. AbiTest holds its layouts and numbers to those of GNI version 0x005c0000.
 */
#ifndef GATUN_UGNI_H
#define GATUN_UGNI_H

#include <stdint.h>

typedef struct gni_cdm *gni_cdm_handle_t;
typedef struct gni_nic *gni_nic_handle_t;
typedef struct gni_ep *gni_ep_handle_t;
typedef struct gni_cq *gni_cq_handle_t;

/* Opaque: only the gni_cq_* functions know its bits. */
typedef uint64_t gni_cq_entry_t;

typedef enum {
    GNI_RC_SUCCESS,
    GNI_RC_NOT_DONE,
    GNI_RC_INVALID_PARAM,
    GNI_RC_ERROR_RESOURCE,
    GNI_RC_TIMEOUT,
    GNI_RC_PERMISSION_ERROR,
    GNI_RC_DESCRIPTOR_ERROR,
    GNI_RC_ALIGNMENT_ERROR,
    GNI_RC_INVALID_STATE,
    GNI_RC_NO_MATCH,
    GNI_RC_SIZE_ERROR,
    GNI_RC_TRANSACTION_ERROR,
    GNI_RC_ILLEGAL_OP,
    GNI_RC_ERROR_NOMEM
} gni_return_t;

/* Devices and communication domains */

typedef enum { GNI_DEVICE_GEMINI, GNI_DEVICE_ARIES } gni_nic_device_t;

enum {
    GNI_CDM_MODE_FORK_PARTCOPY = 0x4,
    GNI_CDM_MODE_ERR_NO_KILL = 0x8,
    GNI_CDM_MODE_DUAL_EVENTS = 0x1000,
    GNI_CDM_MODE_FMA_SHARED = 0x20000,
    GNI_CDM_MODE_FMA_SMALL_WINDOW = 0x200000
};

gni_return_t GNI_GetDeviceType(gni_nic_device_t *type);
gni_return_t GNI_GetVersion(uint32_t *version);
gni_return_t GNI_GetPtag(uint32_t device, uint32_t cookie, uint8_t *ptag);
gni_return_t GNI_CdmCreate(uint32_t instance, uint8_t ptag, uint32_t cookie, uint32_t modes, gni_cdm_handle_t *cdm);
gni_return_t GNI_CdmAttach(gni_cdm_handle_t cdm, uint32_t device, uint32_t *address, gni_nic_handle_t *nic);
gni_return_t GNI_CdmDestroy(gni_cdm_handle_t cdm);

/* Completion queues */

enum { GNI_CQ_NOBLOCK = 0 };
enum { GNI_CQ_EVENT_TYPE_POST, GNI_CQ_EVENT_TYPE_SMSG };

/* The handler is a function pointer, which Gatun leaves null. */
gni_return_t GNI_CqCreate(gni_nic_handle_t nic, uint32_t entries, uint32_t delay, uint32_t mode, void *handler,
                          void *context, gni_cq_handle_t *cq);
gni_return_t GNI_CqDestroy(gni_cq_handle_t cq);
gni_return_t GNI_CqGetEvent(gni_cq_handle_t cq, gni_cq_entry_t *entry);
gni_return_t GNI_CqErrorStr(gni_cq_entry_t entry, void *text, uint32_t capacity);
gni_return_t GNI_CqErrorRecoverable(gni_cq_entry_t entry, uint32_t *recoverable);
uint64_t gni_cq_get_type(gni_cq_entry_t entry);
uint64_t gni_cq_get_inst_id(gni_cq_entry_t entry);
uint64_t gni_cq_get_msg_id(gni_cq_entry_t entry);
uint64_t gni_cq_overrun(gni_cq_entry_t entry);

/* Endpoints */

gni_return_t GNI_EpCreate(gni_nic_handle_t nic, gni_cq_handle_t local_events, gni_ep_handle_t *ep);
gni_return_t GNI_EpBind(gni_ep_handle_t ep, uint32_t address, uint32_t instance);
gni_return_t GNI_EpSetEventData(gni_ep_handle_t ep, uint32_t local, uint32_t remote);
gni_return_t GNI_EpUnbind(gni_ep_handle_t ep);
gni_return_t GNI_EpDestroy(gni_ep_handle_t ep);

/* Memory */

typedef struct {
    uint64_t qword1, qword2;
} gni_mem_handle_t;

enum { GNI_MEM_READ_ONLY = 0x1, GNI_MEM_STRICT_PI_ORDERING = 0x20, GNI_MEM_RELAXED_PI_ORDERING = 0x100 };

gni_return_t GNI_MemRegister(gni_nic_handle_t nic, uint64_t address, uint64_t length, gni_cq_handle_t remote_events,
                             uint32_t flags, uint32_t vmdh_index, gni_mem_handle_t *handle);
gni_return_t GNI_MemDeregister(gni_nic_handle_t nic, gni_mem_handle_t *handle);

/* Short messages */

typedef enum { GNI_SMSG_TYPE_MBOX = 1, GNI_SMSG_TYPE_MBOX_AUTO_RETRANSMIT } gni_smsg_type_t;

enum { GNI_SMSG_ANY_TAG = 255, GNI_SMSG_MAX_SIZE = 65535 };

typedef struct {
    gni_smsg_type_t msg_type;
    void *msg_buffer;
    uint32_t buff_size;
    gni_mem_handle_t mem_hndl;
    uint32_t mbox_offset;
    uint16_t mbox_maxcredit;
    uint32_t msg_maxsize;
} gni_smsg_attr_t;

gni_return_t GNI_SmsgBufferSizeNeeded(gni_smsg_attr_t *attributes, uint32_t *bytes);
gni_return_t GNI_SmsgInit(gni_ep_handle_t ep, gni_smsg_attr_t *local, gni_smsg_attr_t *remote);
gni_return_t GNI_SmsgSendWTag(gni_ep_handle_t ep, void *header, uint32_t header_bytes, void *data, uint32_t data_bytes,
                              uint32_t message_id, uint8_t tag);
gni_return_t GNI_SmsgGetNextWTag(gni_ep_handle_t ep, void **message, uint8_t *tag);
gni_return_t GNI_SmsgRelease(gni_ep_handle_t ep);

/* Put, get and atomics */

typedef enum {
    GNI_POST_RDMA_PUT = 1,
    GNI_POST_RDMA_GET = 2,
    GNI_POST_FMA_PUT = 3,
    GNI_POST_FMA_GET = 5,
    GNI_POST_AMO = 6
} gni_post_type_t;

typedef enum {
    GNI_FMA_ATOMIC_FADD = 0x8,
    GNI_FMA_ATOMIC_FAX = 0xC,
    GNI_FMA_ATOMIC_CSWAP = 0xD,
    GNI_FMA_ATOMIC2_FSWAP = 0x47
} gni_fma_cmd_type_t;

enum { GNI_CQMODE_LOCAL_EVENT = 1, GNI_CQMODE_GLOBAL_EVENT = 2, GNI_CQMODE_REMOTE_EVENT = 4 };
enum { GNI_DLVMODE_PERFORMANCE = 0 };

typedef struct {
    void *next_descr, *prev_descr;
    uint64_t post_id, status;
    uint16_t cq_mode_complete;

    gni_post_type_t type;
    uint16_t cq_mode, dlvr_mode;
    uint64_t local_addr;
    gni_mem_handle_t local_mem_hndl;
    uint64_t remote_addr;
    gni_mem_handle_t remote_mem_hndl;
    uint64_t length;

    uint16_t rdma_mode;
    gni_cq_handle_t src_cq_hndl;
    uint64_t sync_flag_value, sync_flag_addr;

    gni_fma_cmd_type_t amo_cmd;
    uint64_t first_operand, second_operand;

    uint64_t cqwrite_value;
    uint32_t ce_cmd, ce_mode;
    uint64_t ce_red_id;
} gni_post_descriptor_t;

gni_return_t GNI_PostFma(gni_ep_handle_t ep, gni_post_descriptor_t *post);
gni_return_t GNI_PostRdma(gni_ep_handle_t ep, gni_post_descriptor_t *post);
gni_return_t GNI_GetCompleted(gni_cq_handle_t cq, gni_cq_entry_t entry, gni_post_descriptor_t **post);

#endif
