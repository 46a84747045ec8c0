/* Options, counts, dice and violations: what a test sets and reads. */
#include "stand_in.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t from_environment(const char *variable, uint64_t otherwise) {
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

void load_options(struct fabric *shared) {
#define SET_DEFAULT(name, value) shared->options.name = value;
    OPTIONS(SET_DEFAULT)
    shared->options.device = from_environment("GATUN_LAB_UGNI_DEVICE", GNI_DEVICE_ARIES);
    shared->options.seed = from_environment("GATUN_LAB_UGNI_SEED", 1);
    /* The faults that a correct client survives. */
    uint64_t rate = from_environment("GATUN_LAB_UGNI_FAULTS", 0);
    shared->options.busy_rate = shared->options.error_rate = rate;
    shared->options.overrun_rate = shared->options.early_rate = rate;
}

static _Noreturn void unknown(const char *name) {
    fprintf(stderr, "libugni stand-in: no option or count is called %s\n", name);
    abort();
}

void stand_in_set(const char *option, uint64_t value) {
#define SET_IF_NAMED(name, ...)                                                                                        \
    if (strcmp(option, #name) == 0) {                                                                                  \
        fabric()->options.name = value;                                                                                \
        return;                                                                                                        \
    }
    OPTIONS(SET_IF_NAMED)
    unknown(option);
}

uint64_t stand_in_count(const char *count) {
#define RETURN_IF_NAMED(name)                                                                                          \
    if (strcmp(count, #name) == 0) return fabric()->counts.name;
    COUNTS(RETURN_IF_NAMED)
    unknown(count);
}

void stand_in_reset(void) {
    uint64_t live = fabric()->counts.live_registrations;
#define CLEAR(name) fabric()->counts.name = 0;
    COUNTS(CLEAR)
    fabric()->counts.live_registrations = live;
    load_options(fabric());
}

void stand_in_print_counts(void) {
#define PRINT(name) fprintf(stderr, " " #name "=%" PRIu64, fabric()->counts.name);
    fputs("# ugni stand-in:", stderr);
    COUNTS(PRINT)
    fputc('\n', stderr);
}

gni_return_t violation(gni_return_t code, const char *call, const char *rule) {
    enum { MOST_PRINTED = 20 };
    if (COUNT(violations, 1) <= MOST_PRINTED && !fabric()->options.quiet) {
        fprintf(stderr, "libugni stand-in: %s: %s\n", call, rule);
    }
    return code;
}

/* SplitMix64. */
uint64_t roll(struct gni_cdm *cdm, uint64_t sides) {
    uint64_t bits = cdm->dice += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (bits ^ bits >> 31) % sides;
}

bool is_gemini(void) {
    return fabric()->options.device == GNI_DEVICE_GEMINI;
}
