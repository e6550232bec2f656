/* A machine's measured limits, and their file (docs/roofline.md). */
#pragma once

#include "common/error.h"

#include <jansson.h>
#include <stdint.h>

#define MACHINE_DEFAULT_FILE "instr-machine.json"

enum machine_kernel { KERNEL_FILL, KERNEL_COPY, KERNEL_DAXPY, KERNEL_SUM, KERNEL_COUNT };
extern const char *const machine_kernel_names[KERNEL_COUNT];

enum machine_crew { CREW_ONE, CREW_ALL, CREW_COUNT };

enum { MACHINE_MAX_LEVELS = 8, MACHINE_MAX_SIZES = 40 };

/** Bytes a second, summed over the crew, when each core works on `bytes` of its own. */
struct machine_stream {
    double bytes;
    double rates[KERNEL_COUNT];
};

struct machine_level {
    char name[16]; /* "L1" ... "memory" */
    struct machine_stream crews[CREW_COUNT];
};

struct machine {
    char processor[128], instructions[16];
    uint32_t cores, hosts;                           /* that CREW_ALL ran on */
    double peak[CREW_COUNT];                         /* double-precision flops a second */
    struct machine_level levels[MACHINE_MAX_LEVELS]; /* the last is memory */
    uint32_t level_count;
    struct machine_stream sweep[CREW_COUNT][MACHINE_MAX_SIZES]; /* written, but not read back */
    uint32_t size_count[CREW_COUNT];
};

json_t *machine_to_json(const struct machine *machine);

/** `name` stands for the text in messages. */
int machine_parse(struct machine *machine, const char *name, const void *text, size_t size,
                  struct instr_error *err);
int machine_read(struct machine *machine, const char *path, struct instr_error *err);

/** The rate of the fastest kernel. */
double machine_bandwidth(const struct machine_level *level, enum machine_crew crew);
