/* `instr doctor`: each check looks at one thing that a measurement needs, and reports on it. */
#pragma once

#include "common/error.h"

/** A limit costs a feature. A fault keeps the usual four commands from working. */
enum verdict { VERDICT_OK, VERDICT_LIMIT, VERDICT_FAULT };

/** Prints one line about `topic`. */
void doctor_report(enum verdict verdict, const char *topic, const char *format, ...)
    INSTR_PRINTF(3, 4);

/** Prints what to do about the line before. */
void doctor_advise(const char *format, ...) INSTR_PRINTF(1, 2);

/* toolchain.c */
void doctor_check_compilers(void);
void doctor_check_mpi(void);

/** The library of the MPI that a build would link and record, for the caller to free; or NULL. */
char *doctor_default_mpi_library(void);

/* trial.c: these build and run a small program. */
void doctor_check_measurement(void);
void doctor_check_mpi_calls(void);
void doctor_check_openmp(void);

/* machine.c */
void doctor_check_counters(void);
void doctor_check_disk(void);

/** The directory in which a run would make its experiment. The caller frees it. */
char *doctor_experiment_parent(void);
