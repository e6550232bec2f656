/* The grammar of OpenMP directives, which C, C++ and Fortran share. */
#pragma once

#include "instrumenter/rewriter/source.h"

struct rw_span {
    const char *text;
    size_t length;
};

/* The arguments for "%.*s". */
#define RW_SPAN(span) (int)(span).length, (span).text

/* A directive's name is one of these, or several for a combined construct. */
enum rw_leaf {
    RW_PARALLEL,
    RW_FOR,
    RW_SECTIONS,
    RW_SECTION,
    RW_SINGLE,
    RW_MASTER,
    RW_MASKED,
    RW_WORKSHARE,
    RW_BARRIER,
    RW_CRITICAL,
    RW_ATOMIC,
    RW_FLUSH,
    RW_ORDERED,
    RW_TASK,
    RW_TASKWAIT,
    RW_TASKGROUP,
    RW_TASKLOOP,
    /* The rest is never rewritten, except that a loop construct may end in `simd`. */
    RW_SIMD,
    RW_TARGET,
    RW_TARGET_DATA,
    RW_TEAMS,
    RW_DISTRIBUTE,
    RW_LOOP,
    RW_CANCEL,
    RW_DECLARE_TARGET,
    RW_OTHER,
    RW_UNKNOWN,
};

/* What a directive applies to. */
enum rw_shape { RW_DECLARATION, RW_STANDS_ALONE, RW_TAKES_BLOCK, RW_TAKES_LOOP };

#define RW_MAX_LEAVES 6

struct rw_clause {
    const char *name; /* in lower case */
    struct rw_span whole, argument;
};

struct rw_directive {
    char *text;    /* all after `omp`; the spans point into it */
    char name[80]; /* such as "parallel do", without `end` */
    bool is_end;
    enum rw_shape shape;
    enum rw_leaf leaves[RW_MAX_LEAVES];
    size_t leaf_count;
    struct rw_span argument; /* between the parentheses after `critical` or `flush` */
    INSTR_VEC(struct rw_clause) clauses;
    struct rw_span unparsed; /* from the first thing that is not a known clause */
};

/** Parses `text`, which has no comments or continuations, and takes it over. Never fails. */
void rw_directive_parse(struct rw_directive *directive, const struct rw_source *source, char *text);
void rw_directive_free(struct rw_directive *directive);

bool rw_has_leaf(const struct rw_directive *directive, enum rw_leaf leaf);

/** The first clause of that name, or NULL. `directive` may be NULL. */
const struct rw_clause *rw_find_clause(const struct rw_directive *directive, const char *name);

/** True if `inner`, found in the body of `outer`, may leave that body by a jump. */
bool rw_cancels(const struct rw_directive *inner, const struct rw_directive *outer);

/** The keyword of a leaf that can be rewritten, in the source's language. */
const char *rw_leaf_name(const struct rw_source *source, enum rw_leaf leaf);

/** Returns the end of `phrase` if it is next at `at`, or NULL. Blanks and letter case count as far
 *  as they do in the source's language; in Fortran the next word may follow without a blank. */
const char *rw_match(const struct rw_source *source, const char *at, const char *phrase);

/** If a parenthesis is next at `at`, sets `inside` and returns the end of its partner. */
const char *rw_match_parentheses(const char *at, struct rw_span *inside);

bool rw_is_name_character(char c);

/** The length of the name that `text` starts with, which may be 0. */
size_t rw_name_length(const char *text);

struct rw_span rw_span_of(const char *text);
struct rw_span rw_trim(struct rw_span span);

/** Compares as the language compares names. */
bool rw_same_name(const struct rw_source *source, struct rw_span a, struct rw_span b);

/** Cuts `rest` at its first `separator` outside brackets, and returns what came before. `rest` has
 *  no text once it is used up. `::` is no colon. */
struct rw_span rw_split(struct rw_span *rest, char separator);
