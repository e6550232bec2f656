/* A program with hand-placed probes, which plays the scenario that its first argument names. */
#pragma once

#include "instr/probe.h"

#include <stdbool.h>
#include <stdint.h>

struct scenario {
    const char *name;
    int (*play)(char **arguments); /* those after the name */
};

/** Each list ends with a null name. */
extern const struct scenario visit_scenarios[], thread_scenarios[], ending_scenarios[],
    process_scenarios[], adapter_scenarios[];

#define FUNCTION_REGION(name, flags)                                                         \
    INSTR_REGION_INIT(name, INSTR_PROBE_ROLE_FUNCTION, INSTR_PROBE_PARADIGM_COMPILER, flags, \
                      __FILE__, __LINE__, __LINE__)

static inline instr_token enter_unless_off(struct instr_region *region)
{
    return __atomic_load_n(&region->off, __ATOMIC_RELAXED) ? 0 : instr_probe_enter(region);
}

static inline void exit_unless_skipped(const instr_token *token)
{
    if (*token)
        instr_probe_exit(*token);
}

/** Probes the rest of the enclosing block, as the compiler would a function. */
#define PROBED_AS(name, flags)                                                 \
    static struct instr_region region_ = FUNCTION_REGION(name, flags);         \
    instr_token token_ __attribute__((cleanup(exit_unless_skipped), unused)) = \
        enter_unless_off(&region_)

#define PROBED PROBED_AS(__func__, 0)

/** Visits the region "leaf", which is never throttled, so many times. */
void visit_leaf(long times);

long number(const char *text);
void sleep_microseconds(long microseconds);
void spin_microseconds(long microseconds);

/** Ends the program with status 99 and a message unless the condition holds. */
#define REQUIRE(condition) require(condition, #condition)
void require(bool holds, const char *condition);
