/* Two locations have an ENCOUNTER where one waits for the other, or starts it. */
#pragma once

#include "analyzer/model.h"

/** A call on each. */
struct encounter {
    uint32_t own, other;
};

/** One that the `partner` knows of. */
struct visit {
    uint32_t partner;
    struct encounter calls;
};

typedef INSTR_VEC(struct visit) visits;

/** A new array by held location: where others met it. Each partner's are together, in its order. */
visits *visits_find(const struct analysis *analysis);

/** What one location remembers as it goes through its calls. */
struct acquaintances {
    struct instr_map by_partner; /* 1 + an index */
    INSTR_VEC(struct acquaintance {
        struct encounter latest;
        const struct visit *next;
        const struct visit *end;
    })
    all;
};

/** `known` must outlive them. */
struct acquaintances acquaintances_new(const visits *known);
void acquaintances_free(struct acquaintances *acquaintances);

/** The latest encounter up to `call`, which may only grow; zeros if there was none. */
struct encounter acquaintances_recall(struct acquaintances *acquaintances, uint32_t partner,
                                      uint32_t call);

void acquaintances_note(struct acquaintances *acquaintances, uint32_t call, struct point partner);
