/* Turns the names that a user gave into counters that this machine has. */
#pragma once

#include "common/spec.h"
#include "measurement/counters/counter.h"
#include "measurement/counters/library.h"

struct instr_counter_wish {
    const struct instr_spec *spec;
    instr_counter_report *report; /* hears of each name that yields nothing, with the reason */
    /* A measured name that heads a tree, such as INSTRUCTION, selects its parts too. */
    bool whole_trees;
    instr_counter_list counters; /* the result, each counter once; the caller frees it */
};

/** Adds the presets, native names, aliases, groups and formulas in `list`, in any letter case and
 *  separated by commas, colons or spaces. Whether they fit together is not checked. */
void instr_counter_wish_add(struct instr_counter_wish *wish, const char *list);

/** Finds one of the kernel's or PAPI's counters. */
enum instr_lookup instr_counter_find(const char *name, struct instr_counter *counter,
                                     struct instr_error *why);
