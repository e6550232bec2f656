/* A counter that this machine can count, and lists of them.
 *
 * This folder serves both the measurement and `instr counters`, so none of it exits. */
#pragma once

#include "common/vec.h"

#include <stdint.h>

enum { INSTR_COUNTER_TEXT = 256 };

struct instr_counter {
    char name[INSTR_COUNTER_TEXT]; /* as it is recorded; INSTR_METRICS accepts it too */
    char description[INSTR_COUNTER_TEXT];
    char unit[32];
    const struct instr_kernel_counter *kernel; /* NULL for one of PAPI's */
    int code, component;                       /* PAPI's */
    unsigned descriptors;                      /* the most that it holds open on each thread */
    bool software_defined;
};

typedef INSTR_VEC(struct instr_counter) instr_counter_list;

/** Receives a sentence for the user. */
typedef void instr_counter_report(const char *message);
