/* Counter specifications: KOJAK's METRICS.SPEC format, with two more statements.
 * docs/counters.md describes it. Safe inside the user's program: it never exits.
 *
 * Names are numbered as `symbols`. A name need not be defined to be used. */
#pragma once

#include "common/keys.h"

enum { INSTR_SPEC_MAX_LINE = 4095, INSTR_SPEC_MAX_DEPTH = 64, INSTR_SPEC_MAX_STATEMENTS = 10000 };
#define INSTR_SPEC_NONE INSTR_NO_KEY

/** Starts the description of one of PAPI's software-defined events. */
#define INSTR_SOFTWARE_DEFINED "Software-defined event: "

/* The key of the run's metadata that says why a thread went without counters. */
#define INSTR_META_UNCOUNTED "uncounted"

enum instr_spec_kind {
    INSTR_SPEC_MEASURE, /* an alias of one counter */
    INSTR_SPEC_AGGROUP, /* counters to be measured together */
    INSTR_SPEC_COMPOSE, /* a sum, and a level of the tree */
    INSTR_SPEC_COMPUTE, /* sums and differences */
    INSTR_SPEC_RATIO,   /* the first term over the second */
    INSTR_SPEC_DESCRIBE,
    INSTR_SPEC_KIND_COUNT
};

struct instr_spec_term {
    uint32_t symbol;
    bool subtracted;
};

struct instr_spec_statement {
    enum instr_spec_kind kind;
    uint32_t symbol;
    long line;
    char *text; /* the right side */
    INSTR_VEC(struct instr_spec_term) terms;
    struct instr_spec_statement *alternative; /* the next one of this symbol and kind */
};

struct instr_spec_symbol {
    struct instr_spec_statement *first[INSTR_SPEC_KIND_COUNT];
    bool is_counter; /* on the right of a `measure` or `aggroup` */
    bool is_operand; /* on the right of a `compose` or `compute` */
    uint32_t parent; /* the first `compose` that lists it, or INSTR_SPEC_NONE */
};

struct instr_spec {
    struct instr_keys names;
    INSTR_VEC(struct instr_spec_symbol) symbols;
    INSTR_VEC(struct instr_spec_statement *) statements; /* in the file's order */
};

extern const char instr_builtin_spec[];

/** Loads a file, or the built-in specification for NULL. Refuses cycles. There is nothing to free
 *  after a failure. */
int instr_spec_load(struct instr_spec *spec, const char *path, struct instr_error *err);

/** The same for text in memory. `name` stands for the file in messages. */
int instr_spec_parse(struct instr_spec *spec, const char *name, const char *text, size_t size,
                     struct instr_error *err);

void instr_spec_free(struct instr_spec *spec);

static inline const char *instr_spec_name(const struct instr_spec *spec, uint32_t symbol)
{
    return instr_keys_string(&spec->names, symbol);
}

/** Whether a `compute` takes only this term's measured value, never its formula. That lets a part
 *  be computed from its measured whole without a cycle. */
static inline bool instr_spec_is_measurable(const struct instr_spec_symbol *symbol)
{
    return symbol->is_counter || symbol->first[INSTR_SPEC_MEASURE];
}

/** Whether two names mean one counter: they may differ in letter case, in which sign stands for
 *  `_`, and in a prefix for the PMU such as "perf::". */
bool instr_counter_names_match(const char *a, const char *b);

/** `name` without its prefix for the PMU. */
const char *instr_counter_short_name(const char *name);
