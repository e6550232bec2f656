/* The subcommands of `instr blas`. All from `record` on need SQLite. */
#pragma once

#include "tools/support/command.h"

extern const struct instr_command blas_profile_command, blas_run_command, blas_backends_command,
    blas_record_command, blas_export_command, blas_advise_command, blas_replay_command;
