/* One run of a wrapper compiler: what was decided about it, and its steps. */
#pragma once

#include "instrumenter/driver/compiler.h"
#include "instrumenter/driver/mpi.h"
#include "instrumenter/driver/settings.h"
#include "symbols/linkage.h"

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

/* linked_mpi.c. These look at the linked program. */

/** Whether its own code calls the MPI that was offered with this adapter: 1, 0, or -1 for unknown.
 */
int calls_mpi(const struct invocation *invocation, const char *adapter);

/** The libraries that it loads. */
void read_linkage(const struct invocation *invocation, struct instr_linkage *linkage);

/** Says so if its MPI is not recorded, or will not run as the user expects. */
void note_linked_mpi(const struct mpi_choice *choice, const struct invocation *invocation,
                     const struct instr_linkage *linkage, bool is_kept);

/* openmp_objects.c */

/** If the link brings Clang's OpenMP together with GCC or libgomp: the runtime that can serve
 *  both, for the caller to free. Otherwise NULL. */
char *choose_libomp(const struct build *build, const struct invocation *invocation);

/** Keeps the rewriter's notes in an object, so that the link can sum them up. */
struct instr_rewrite_result;
void attach_notes(const struct instr_rewrite_result *result, const char *object);

/** Says which of a linked program's OpenMP will not be recorded. */
void note_openmp_objects(const struct build *build, const struct invocation *invocation,
                         const char *libomp);

/* dependencies.c: shows build systems and compiler caches what else decides about an object. */

/** A hash of the filter's contents, for the caller to free. */
char *filter_digest(const char *path);

/** Adds our own inputs to what -E, -MD or -MMD has written. Returns the exit status. */
int declare_inputs(const struct build *build);

/** Where -MD writes for a source, for the caller to free; NULL if it is not given. */
char *dependency_file(const struct invocation *invocation, const struct argument *source);

/* rewriting.c */

/** Whether any source should go through the rewriter. */
bool needs_rewriting(const struct build *build);

/** Does the whole build, one source at a time. Returns the exit status. */
int build_with_rewriting(const struct build *build);

/* build.c */

/** The whole of instr-cc, instr-c++ or instr-fc. */
int wrapper_main(enum language language, int argc, char **argv);
