/* One run of a wrapper compiler: what was decided about it, and its steps. */
#pragma once

#include "instrumenter/driver/compiler.h"
#include "instrumenter/driver/mpi.h"
#include "instrumenter/driver/settings.h"

enum probe_method { PROBES_NONE, PROBES_PLUGIN, PROBES_HOOKS };
enum omp_method { OMP_NONE, OMP_OMPT, OMP_REWRITE };

struct build {
    enum language language; /* of the wrapper's name */
    struct settings settings;
    struct compiler compiler;
    char *plugin; /* the one that fits the compiler, or NULL */
    struct invocation invocation;
    struct mpi_choice mpi;
    bool measured; /* false for a configure test: it gets MPI, but no probes */
    enum probe_method probes;
    enum omp_method omp;
};

/* flags.c. Each appends to `out`, after the user's arguments. */

/** What the preprocessor needs: INSTR_ENABLED, our headers, MPI's. */
void add_search_flags(const struct build *build, bool fortran, words *out);

/** What code generation needs: the probes and line tables. */
void add_probe_flags(const struct build *build, words *out);

/** What makes debug information name `source`, where line markers do not. */
void add_original_source(const struct build *build, const char *source, words *out);

/* link.c */

/** Runs the link that `invocation` describes, with our libraries. Returns the exit status. */
int link_program(const struct build *build, const struct invocation *invocation);

/* plain_objects.c */

/** Says so if the link takes an object or archive whose parallel regions were not rewritten. */
void note_plain_objects(const struct invocation *invocation);

/* rewriting.c */

/** Whether any source should go through the rewriter. */
bool needs_rewriting(const struct build *build);

/** Does the whole build, one source at a time. Returns the exit status. */
int build_with_rewriting(const struct build *build);

/* build.c */

/** The whole of instr-cc, instr-c++ or instr-fc. */
int wrapper_main(enum language language, int argc, char **argv);
