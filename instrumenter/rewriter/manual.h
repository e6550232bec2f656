/* The manual directives: `#pragma pomp ...` and `!$POMP ...`. */
#pragma once

#include "instrumenter/rewriter/construct.h"

enum rw_manual_kind {
    RW_BEGIN,
    RW_ALTEND,
    RW_END,
    RW_ON,
    RW_OFF,
    RW_IGNORED, /* init and finalize: measurement starts and ends by itself */
    RW_NOINSTRUMENT,
    RW_INSTRUMENT,
};

struct rw_manual_directive {
    enum rw_manual_kind kind;
    struct rw_range range;
    char *name;
    size_t begin; /* of an end or altend: the index of its begin */
    size_t last;  /* of a begin: the offset of its end */
    bool written; /* of a begin: it became a call */
};

/* All zeros is a file without any. */
struct rw_manual {
    INSTR_VEC(struct rw_manual_directive) directives;
    INSTR_VEC(size_t) open;
    size_t paused_until; /* the offset up to which `noinstrument` holds */
};

/** Parses the next directive, whose `text` is all after `pomp`. Fails if it is unknown, or does not
 *  match the innermost open region. */
int rw_manual_read(struct rw_manual *manual, const struct rw_source *source, const char *text,
                   struct rw_range range, struct instr_error *err);

/** Fails if a region is still open. */
int rw_manual_check_closed(const struct rw_manual *manual, const struct rw_source *source,
                           struct instr_error *err);

/** True if directive number `index` becomes a statement. */
bool rw_manual_is_statement(const struct rw_manual *manual, size_t index);

/** Replaces directive number `index`: by nothing, if it is `sealed`. Call it in source order. */
void rw_manual_rewrite(struct rw_manual *manual, struct rw_source *source, size_t index,
                       bool sealed);

void rw_manual_free(struct rw_manual *manual);
