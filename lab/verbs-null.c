/* A libibverbs whose one device finishes each request as it is posted, within one queue pair of one thread, so that
 * a benchmark on it measures the caller alone. It checks nothing and drops datagrams. */
#include <infiniband/verbs.h>
#include <stdlib.h>
#include <string.h>

#undef ibv_query_port
#undef ibv_reg_mr
#define RING 1024

struct cq { struct ibv_cq base; unsigned head, tail; struct ibv_wc entries[RING]; };
struct srq { struct ibv_srq base; unsigned head, tail; struct { uint64_t id, address; } posted[RING]; };

static void complete(struct ibv_cq *base, struct ibv_qp *qp, uint64_t id, uint32_t length) {
    struct cq *cq = (struct cq *) base;
    cq->entries[cq->tail++ % RING] = (struct ibv_wc) {.wr_id = id, .qp_num = qp->qp_num, .byte_len = length};
}

static void execute(struct ibv_qp *qp, struct ibv_send_wr *wr) {
    void *local = (void *) wr->sg_list->addr;
    uint64_t *remote = (uint64_t *) wr->wr.rdma.remote_addr;
    uint32_t length = wr->sg_list->length;
    if (wr->opcode == IBV_WR_SEND) {
        struct srq *srq = (struct srq *) qp->srq;
        unsigned slot = srq->head++ % RING;
        memcpy((void *) srq->posted[slot].address, local, length);
        complete(qp->recv_cq, qp, srq->posted[slot].id, length);
    } else if (wr->opcode == IBV_WR_RDMA_WRITE) {
        memcpy(remote, local, length);
    } else {
        memcpy(local, remote, length);
        if (wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) *remote += wr->wr.atomic.compare_add;
        if (wr->opcode == IBV_WR_ATOMIC_CMP_AND_SWP && *remote == wr->wr.atomic.compare_add) *remote = wr->wr.atomic.swap;
    }
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad) {
    for (; wr; wr = wr->next) {
        if (wr->num_sge && qp->qp_type == IBV_QPT_RC) execute(qp, wr);
        if (wr->send_flags & IBV_SEND_SIGNALED) complete(qp->send_cq, qp, wr->wr_id, 0);
    }
    return 0;
}

static int post_srq_recv(struct ibv_srq *base, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad) {
    for (struct srq *srq = (struct srq *) base; wr; wr = wr->next, srq->tail++) {
        srq->posted[srq->tail % RING].id = wr->wr_id;
        srq->posted[srq->tail % RING].address = wr->sg_list->addr;
    }
    return 0;
}

static int poll_cq(struct ibv_cq *base, int most, struct ibv_wc *out) {
    struct cq *cq = (struct cq *) base;
    int count = 0;
    while (count < most && cq->head != cq->tail) out[count++] = cq->entries[cq->head++ % RING];
    return count;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad) { return 0; }
static int req_notify_cq(struct ibv_cq *cq, int solicited) { return 0; }

static struct ibv_device device = {.name = "null0", .transport_type = IBV_TRANSPORT_IB}, *devices[] = {&device, NULL};
static struct ibv_context context = {
    .async_fd = -1,
    .ops = {.post_send = post_send, .post_recv = post_recv, .post_srq_recv = post_srq_recv, .poll_cq = poll_cq,
            .req_notify_cq = req_notify_cq}};
static struct ibv_comp_channel channel = {.fd = -1};
static struct ibv_pd domain;
static struct ibv_mr region;
static struct ibv_ah handle;

int ibv_query_device(struct ibv_context *c, struct ibv_device_attr *out) {
    *out = (struct ibv_device_attr) {
        .phys_port_cnt = 1, .max_qp_wr = RING, .max_cqe = RING, .max_srq = RING, .max_srq_wr = RING, .max_mr = 1 << 20,
        .max_mr_size = -1, .max_qp_rd_atom = 16, .max_qp_init_rd_atom = 16, .atomic_cap = IBV_ATOMIC_HCA};
    return 0;
}

int ibv_query_port(struct ibv_context *c, uint8_t port, struct _compat_ibv_port_attr *out) {
    *(struct ibv_port_attr *) out = (struct ibv_port_attr) {
        .state = IBV_PORT_ACTIVE, .active_mtu = IBV_MTU_4096, .gid_tbl_len = 1, .max_msg_sz = 1 << 30, .lid = 1};
    return 0;
}

int _ibv_query_gid_ex(struct ibv_context *c, uint32_t port, uint32_t index, struct ibv_gid_entry *out, uint32_t flags,
                      size_t size) {
    *out = (struct ibv_gid_entry) {.gid.raw = {0xfe, 0x80, [15] = 1}, .gid_type = IBV_GID_TYPE_IB};
    return 0;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *in) {
    struct ibv_qp *qp = malloc(sizeof *qp);
    *qp = (struct ibv_qp) {.send_cq = in->send_cq, .recv_cq = in->recv_cq, .srq = in->srq, .qp_type = in->qp_type};
    return qp;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *c, int size, void *tag, struct ibv_comp_channel *events, int vector) {
    return calloc(1, sizeof(struct cq));
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *in) { return calloc(1, sizeof(struct srq)); }
struct ibv_device **ibv_get_device_list(int *count) { *count = 1; return devices; }
struct ibv_context *ibv_open_device(struct ibv_device *d) { return &context; }
struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *c) { return &channel; }
struct ibv_pd *ibv_alloc_pd(struct ibv_context *c) { return &domain; }
struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access) { return &region; }
struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *in) { return &handle; }
int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *in, int mask) { return 0; }
int ibv_get_async_event(struct ibv_context *c, struct ibv_async_event *out) { return -1; }
int ibv_destroy_qp(struct ibv_qp *qp) { free(qp); return 0; }
int ibv_destroy_cq(struct ibv_cq *cq) { free(cq); return 0; }
int ibv_destroy_srq(struct ibv_srq *srq) { free(srq); return 0; }
int ibv_destroy_ah(struct ibv_ah *ah) { return 0; }
int ibv_destroy_comp_channel(struct ibv_comp_channel *events) { return 0; }
int ibv_dereg_mr(struct ibv_mr *mr) { return 0; }
int ibv_dealloc_pd(struct ibv_pd *pd) { return 0; }
int ibv_close_device(struct ibv_context *c) { return 0; }
void ibv_free_device_list(struct ibv_device **list) {}
