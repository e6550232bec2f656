/* What the environment asks for, read once, before the program can change it or its directory. */
#pragma once

#include "common/error.h"
#include "measurement/api/job.h"
#include "trace/write/directory.h"

enum instr_buffer { INSTR_BUFFER_AUTO, INSTR_BUFFER_MAPPED, INSTR_BUFFER_MEMORY };

struct instr_settings {
    enum instr_mode mode;
    enum instr_buffer buffer;
    bool throttles, informs;
    bool is_first_rank;            /* by the launcher's variables; true without a launcher */
    uint64_t max_size;             /* bytes per process; UINT64_MAX without a limit */
    uint64_t budget, least_share;  /* bytes of the job, or UINT64_MAX; and of a process */
    uint32_t launched_size;        /* of the job, by the launcher's variables; or 0 */
    double window_from, window_to; /* seconds; both 0 if none was chosen */
    struct instr_filter *filter;   /* or NULL */
    char program[NAME_MAX + 1];
    char *sealer, *keeper; /* the paths of instr-sealer and instr-keeper, or NULL */
    struct instr_wish wish;
    int wish_errno; /* non-zero if there is no wish */
};

/** Loads them on the first call. Until the process is ready they are all zero: the mode is off. */
const struct instr_settings *instr_settings(void);

/** Says what is wrong with the variables. The caller is sheltered. */
void instr_settings_complain(void);

/** Journals the program's name and command line, and our variables. The caller is
 * sheltered. */
void instr_settings_journal(void);
