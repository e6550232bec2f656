/* What an accelerator is assumed to do, and its file (docs/formats/target.md). */
#pragma once

#include "common/error.h"
#include "tools/offload/model/classes.h"

#include <stdbool.h>
#include <stddef.h>

#define TARGET_DEFAULT "gpu"

/** Seconds, bytes, and bytes or operations a second. */
struct target {
    char name[64], description[512];
    bool is_core; /* the host's own core: there is no link, and the rates are for each thread */
    double rate, memory_bandwidth, memory_size;
    double serial_rate;    /* of operations that each wait for the one before */
    double memory_latency; /* of an irregular access in such a chain */
    double line;           /* what one irregular access moves */
    double link_bandwidth, link_latency, launch;
    double host_rate, host_bandwidth; /* of the cores that one device would replace */
    double weights[MIX_CLASS_COUNT];  /* 0 to 1: how well each class suits the target */
};

/** The names of the targets that come with instr, and then NULL. */
extern const char *const target_installed[];

/** `choice` is one of those names or the path of a file. The caller frees the path. */
char *target_path(const char *choice, struct instr_error *err);
int target_load(struct target *target, const char *choice, struct instr_error *err);

/** `name` stands for the text in messages. */
int target_parse(struct target *target, const char *name, const void *text, size_t size,
                 struct instr_error *err);

/** The sum of class weight times class share, from 0 to 1; 0 if nothing was counted. A routine's
 *  score is this times its share of the time. */
double target_fit(const struct target *target, const struct mix_counts *counts);
