/* Calls that wait for each other in a circle, which only a faulty trace has. */
#pragma once

#include "analyzer/model.h"

/** A location that cannot go on. */
struct standstill {
    uint32_t location;
    uint32_t awaited;            /* another one of them */
    struct meeting_name meeting; /* if `awaited` is NONE, it is this one's first missing member */
    bool is_strict;              /* the link at which it stands */
    bool is_chosen;
};

/** Chooses one of each cycle to go on. They are in order of location. */
void cycles_choose(struct standstill *all, size_t count);
