/* Chooses and claims the name of an experiment (see trace/format/layout.h).
 *
 * These functions run inside the measured program. They use no heap, lock or stdio and keep no
 * descriptor, so any thread or signal handler may call them. They return -1 and set errno. */
#pragma once

#include "trace/format/layout.h"

#include <stdint.h>

/** Leaves room in a file name for a host's name and two numbers. */
enum { INSTR_MAX_PROGRAM_NAME = 100 };

/** The name that an experiment should get. */
struct instr_wish {
    char path[PATH_MAX];                      /* absolute, so chdir does no harm */
    bool numbered;                            /* PATH-1, PATH-2, ...; otherwise PATH, PATH-2, ... */
    char program[INSTR_MAX_PROGRAM_NAME + 1]; /* names a run inside PATH; may be empty */
};

/** Wishes for `directory`, or for instr-PROGRAM-N here if that is NULL or empty. */
int instr_wish_init(struct instr_wish *wish, const char *directory, const char *program);

/** Wishes for PARENT/children/instr-PROGRAM-N, where `parent` is instr_process_dir_path of the
 *  process that started this one. Fails, leaving `wish` alone, if that has moved or gone. A child
 *  stages under the ordinary wish, since its parent may move, and uses this one to claim. */
int instr_wish_beneath(struct instr_wish *wish, const char *parent, const char *program);

/** Whether `path` is a directory that is no run's experiment. What is meant for it stays in it. */
bool instr_is_plain_directory(const char *path);

/** The same from a few entries, for what each of a job's processes asks. */
bool instr_seems_plain_directory(const char *path);

enum instr_claim {
    INSTR_CLAIMED_AS_WISHED,
    INSTR_CLAIMED_BESIDE, /* a run or a file has the user's name, so a number was appended */
    INSTR_CLAIMED_INSIDE, /* the user's directory holds other files, so it is instr-PROGRAM-N there
                           */
};

/** Takes the first free name, atomically, and stores it in `experiment`. An empty directory is
 *  free. Returns an enum instr_claim. */
int instr_experiment_claim(const struct instr_wish *wish, char experiment[PATH_MAX]);
