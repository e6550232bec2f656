/* What each construct becomes, in any language. The shapes are shown in instr/pomp.h. */
#pragma once

#include "instrumenter/rewriter/directive.h"

/* Notes, and reasons in notes, that both languages give. */
#define RW_DEVICE_REASON "its procedure may run on a device"
#define RW_EXTENT_REASON "its end is not certain"
#define RW_SECTIONS_NOTE "the sections are not measured one by one: their ends are not certain"
#define RW_TASKLOOP_NOTE                                                                        \
    "the taskloop's tasks are not marked: their time counts for the place where a thread runs " \
    "them"

/* The bytes from `begin` up to `end`. */
struct rw_range {
    size_t begin, end;
};

struct rw_construct {
    const struct rw_directive *directive;
    const struct rw_directive *end_directive; /* Fortran's, or NULL */
    struct rw_range opening;                  /* the directive */
    struct rw_range closing;                  /* the end directive, or empty at the body's end */
    size_t last;                              /* an offset on the last line */
    const char *bounds;                       /* see rw_split_obstacle */
    bool guarded;                             /* the directive is under an #if, but its body not */
    bool cancelled;
};

/* What may be added inside a construct. */
enum rw_access {
    RW_OPEN,
    RW_CALLS_ONLY, /* user regions and locks, but no constructs */
    RW_SEALED,
};

/** Says why the construct must stay as it is, or returns NULL. */
const char *rw_obstacle(const struct rw_source *source, const struct rw_construct *construct);

enum rw_access rw_access_inside(const struct rw_directive *directive, bool rewritten);

/** Makes the note for a directive that stays as it is, if it deserves one. */
void rw_note_left(struct rw_source *source, const struct rw_directive *directive, size_t offset,
                  const char *reason);

void rw_rewrite_construct(struct rw_source *source, const struct rw_construct *construct);

/** Marks one section. `opening` is its directive, or empty; `end` is where it ends. */
void rw_rewrite_section(struct rw_source *source, struct rw_range opening, size_t first,
                        size_t last, size_t end);

/** Marks `body` as an iteration of a taskloop. */
void rw_rewrite_iteration(struct rw_source *source, const struct rw_construct *taskloop,
                          struct rw_range body);

/** How many nested loops the directive applies to, or 0 if that is not a plain number. */
size_t rw_collapse_count(const struct rw_directive *directive);
