/* The memory that all processes share, its lock, and copies between processes. */
#include "stand_in.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

static struct shared {
    bool ready;
    pthread_mutex_t lock;
    struct fabric fabric;
} *shared;

/* Byte 0 is locked during set-up. Each process locks the byte at its pid for as long as it lives. */
static int file;

static void check(bool ok, const char *what) {
    if (!ok) {
        fprintf(stderr, "libugni stand-in: %s: %m\n", what);
        abort();
    }
}

static struct flock one_byte(short type, off_t offset) {
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
}

static void lock_byte(short type, off_t offset) {
    struct flock range = one_byte(type, offset);
    check(TEMP_FAILURE_RETRY(fcntl(file, F_SETLKW, &range)) == 0, "locking the fabric");
}

__attribute__((constructor)) static void map_fabric(void) {
    const char *path = getenv("GATUN_LAB_UGNI_FABRIC");
    file = path ? open(path, O_RDWR | O_CLOEXEC) : memfd_create("ugni-fabric", MFD_CLOEXEC);
    check(file >= 0, "opening the fabric");
    lock_byte(F_WRLCK, 0);
    check(ftruncate(file, sizeof *shared) == 0, "sizing the fabric");
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    check(shared != MAP_FAILED, "mapping the fabric");
    if (!shared->ready) {
        pthread_mutexattr_t attributes;
        pthread_mutexattr_init(&attributes);
        pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
        pthread_mutex_init(&shared->lock, &attributes);
        load_options(&shared->fabric);
        shared->ready = true;
    }
    lock_byte(F_UNLCK, 0);
    lock_byte(F_WRLCK, getpid());
}

struct fabric *fabric(void) {
    return &shared->fabric;
}

void fabric_lock(void) {
    /* Tests kill ranks. */
    if (pthread_mutex_lock(&shared->lock) == EOWNERDEAD) pthread_mutex_consistent(&shared->lock);
}

void fabric_unlock(void) {
    pthread_mutex_unlock(&shared->lock);
}

/* False too if the pid now belongs to a stranger, whose memory must not be touched. */
bool is_alive(pid_t pid) {
    struct flock range = one_byte(F_WRLCK, pid);
    return pid == getpid() || (fcntl(file, F_GETLK, &range) == 0 && range.l_type != F_UNLCK);
}

static bool copy(typeof(process_vm_readv) call, pid_t pid, uint64_t address, char *local, uint64_t length) {
    if (!is_alive(pid)) return false;
    for (uint64_t done = 0; done < length;) {
        struct iovec here = {local + done, length - done}, there = {(char *)address + done, length - done};
        ssize_t moved = call(pid, &here, 1, &there, 1, 0);
        check(moved >= 0 || (errno != EPERM && errno != ENOSYS), "this system forbids process_vm_readv and writev");
        if (moved <= 0) return false;
        done += moved;
    }
    return true;
}

bool copy_to(pid_t pid, uint64_t address, const void *from, uint64_t length) {
    return copy(process_vm_writev, pid, address, (char *)from, length);
}

bool copy_from(pid_t pid, uint64_t address, void *to, uint64_t length) {
    return copy(process_vm_readv, pid, address, to, length);
}
