/* Spells calls and directives in the source's language and form. */
#pragma once

#include "instrumenter/rewriter/source.h"

/* Fortran declares one array of this name in a program unit, whose first element is the handle.
 * C has a numbered variable for each construct. */
#define RW_HANDLE "pomp_handle"

/* Start with {source, place}, and finish with rw_writer_take. */
struct rw_writer {
    const struct rw_source *source;
    struct rw_place place; /* where all that is written claims to be */
    struct instr_text text;
    bool in_line;
};

/** Returns whole lines, which the caller frees. */
char *rw_writer_take(struct rw_writer *writer);

/** Returns the string that describes a construct (see instr/pomp.h) as a constant expression of
 *  the source's language, which the caller frees. `name` may be NULL. */
char *rw_site(const struct rw_source *source, const char *kind, const char *name,
              struct rw_place first, struct rw_place last);

/** Calls POMP_`function`. Either argument may be NULL. */
void rw_write_call(struct rw_writer *writer, const char *function, const char *site,
                   const char *handle);

/** Calls POMP_`function`, and keeps its result in `handle`, which in C it declares. */
void rw_write_handle(struct rw_writer *writer, const char *function, const char *site,
                     const char *handle);

/** `text` is all after `omp`. */
void rw_write_directive(struct rw_writer *writer, const char *text);

/** Writes C as it is, and nothing to Fortran. */
void rw_write_c(struct rw_writer *writer, const char *code);

/** Writes a Fortran statement, on as many lines as it needs. `label` may be 0. A `conditional` one
 *  is compiled only with OpenMP. */
void rw_write_fortran(struct rw_writer *writer, unsigned label, bool conditional, const char *code);

/** Writes a line for the preprocessor. */
void rw_write_cpp(struct rw_writer *writer, const char *format, ...) INSTR_PRINTF(2, 3);

/** Declares the POMP functions that the source's edits call, from number `first_edit` on. */
void rw_write_declarations(struct rw_writer *writer, size_t first_edit);
