/* What a program is linked with, as the dynamic loader sees it. */
#pragma once

#include "common/vec.h"

enum instr_linkage_kind {
    INSTR_LINKAGE_UNKNOWN, /* a script, or a program that ldd could not explain */
    INSTR_LINKAGE_STATIC,
    INSTR_LINKAGE_DYNAMIC,
};

struct instr_linked_library {
    char *name;
    char *path; /* NULL if it is missing */
};

struct instr_linkage {
    enum instr_linkage_kind kind;
    INSTR_VEC(struct instr_linked_library) libraries; /* indirect ones too */
    INSTR_VEC(char *) undefined;                      /* symbols that none of them has */
};

/** Asks ldd, in the present environment. `more_directories`, a list with colons or NULL, is
 * searched after LD_LIBRARY_PATH. Looking for undefined symbols takes longer. */
void instr_linkage_read(struct instr_linkage *linkage, const char *program,
                        const char *more_directories, bool find_undefined);

/** Takes what ldd printed, and changes it. */
void instr_linkage_parse(struct instr_linkage *linkage, char *report);

/** The first library whose name starts with `prefix`, or NULL. */
const struct instr_linked_library *instr_linkage_find(const struct instr_linkage *linkage,
                                                      const char *prefix);

/** The first MPI library after `previous`, which may be NULL. Sets `*abi`: see mpi_library.h. */
const struct instr_linked_library *instr_linkage_mpi(const struct instr_linkage *linkage,
                                                     const struct instr_linked_library *previous,
                                                     const char **abi);

void instr_linkage_free(struct instr_linkage *linkage);
