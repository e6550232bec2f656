/* Fortran, in either form, as a row of statements and directives. */
#pragma once

#include "instrumenter/rewriter/construct.h"

enum f_kind { F_CODE, F_OPENMP, F_MANUAL };

struct f_statement {
    enum f_kind kind;
    /* Its lines, whole. Statements that `;` separates have the same range. */
    struct rw_range range;
    size_t last_line; /* an offset on the last of them */
    bool starts_line, ends_line;
    bool conditional; /* it follows the sentinel `!$` */
    bool interrupted; /* there is an #if among its lines */
    size_t branch;
    unsigned label;

    /* Without sentinel, label, comments and continuation marks. */
    char *text;
    /* Of code: the same in lower case, without blanks, the contents of strings, or a construct
     * name. Otherwise empty. */
    char *squeezed;
    struct rw_directive directive; /* of F_OPENMP */

    /* Set by f_find_structure. */
    bool in_interface;
    size_t last;     /* of a DO, BLOCK or directive: its last statement, or RW_NONE */
    bool shares_end; /* that statement also ends a loop around this one */
    bool has_end_directive;
};

/* A main program, module or procedure, up to its END or CONTAINS. */
struct f_unit {
    size_t first, last;
    struct rw_span name; /* in lower case; empty if it is not a procedure */
    size_t declarations; /* the offset where one may be added, or RW_NONE */
    bool on_device;
};

struct f_file {
    struct rw_source *source;
    INSTR_VEC(struct f_statement) statements;
    INSTR_VEC(struct f_unit) units;
};

void f_file_read(struct f_file *file, struct rw_source *source);
void f_file_free(struct f_file *file);

/** Finds the units, and where each loop and construct ends. */
void f_find_structure(struct f_file *file);

static inline struct f_statement *f_at(const struct f_file *file, size_t index)
{
    return &file->statements.items[index];
}

/** The directive that starts a construct at this statement, or NULL. */
static inline const struct rw_directive *f_opening(const struct f_statement *statement)
{
    bool opens = statement->kind == F_OPENMP && !statement->directive.is_end;
    return opens ? &statement->directive : NULL;
}

bool f_is_do(const struct f_statement *statement);

/** The DO statement that the directive at `index` applies to, or RW_NONE. */
size_t f_loop_of(const struct f_file *file, size_t index);

/** True if the statement may call the unit. */
bool f_may_call(const struct f_statement *statement, const struct f_unit *unit);

/** Returns the text with each INCLUDE line replaced by its file, where that holds something to
 *  rewrite, or NULL if there is no such line. */
char *f_expand_includes(const char *text, size_t *size,
                        const struct instr_rewrite_options *options);

/** Has the bounds and chunk size of the `parallel do` at `index` computed before it. Changes the
 *  directive. Returns how many elements the handle needs. */
size_t f_hoist_bounds(struct f_file *file, size_t index);

/* The functions whose result type a unit must declare. */
enum f_lock_test { F_TEST_LOCK = 1, F_TEST_NEST_LOCK = 2 };

/** Rewrites the calls of lock functions in the line that starts with statement `first`. Returns the
 *  f_lock_test bits that this needs. */
unsigned f_rewrite_locks(const struct f_file *file, size_t first, bool can_declare);

/** Makes the edits for the whole of a Fortran source. */
int f_rewrite(struct rw_source *source, struct instr_error *err);
