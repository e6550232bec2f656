/* Brings the sends to the holders of their receivers, and takes the outcome back. */
#pragma once

#include "analyzer/match/stalls.h"

/** What a send from another holder brings along, and gets. */
struct import {
    instr_ticks enter;    /* of the call that started it */
    uint32_t send, route; /* its places in its own process */
    uint32_t sender;
    struct point received; /* the call that completed its receive, if another started that */
};

/** The sends of one peer to the receiving process. */
struct inbox {
    uint32_t first_location;
    struct transfer *sends;
    struct route *route; /* its `first_send` advances as sends are taken; NULL if there are none */
    struct import *imports; /* beside `sends`; NULL if the peer is held here */
};

struct imports {
    INSTR_VEC(struct transfer) sends;
    INSTR_VEC(struct import) details;
    INSTR_VEC(struct route) routes;
    struct instr_map route_of_pair;
};

/** Empties the routes that lead to other holders. */
struct imports imports_fetch(struct analysis *analysis);

struct inbox inbox_find(const struct analysis *analysis, const struct imports *imports,
                        uint32_t sender, uint32_t receiver);

/** Leaves each send as if its receiver were held here, and frees `imports`. */
void imports_return(struct analysis *analysis, struct imports *imports, stalls *lists);
