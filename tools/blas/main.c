/* instr blas: the group of commands, and the two that only choose libraries. */
#include "config.h"
#include "common/table.h"
#include "tools/blas/backends.h"
#include "tools/blas/commands.h"
#include "tools/blas/session.h"

static int run_switched(int argc, char **argv)
{
    instr_words backends = {0};
    const struct instr_option options[] = {BLAS_BACKEND_OPTION(&backends), {0}};
    const struct instr_cli cli = {
        .name = "instr blas run",
        .usage = "--backend=CHOICE... -- PROGRAM [ARGUMENT]...",
        .description = "Runs a program on another BLAS, without relinking it or measuring "
                       "anything. The exit status is the program's.",
        .example = "instr blas run --backend=openblas --backend=dgemm:-32=blis -- ./solver",
        .options = options,
        .min_operands = 1,
        .max_operands = -1,
        .runs_program = true,
    };
    instr_cli_parse(&cli, argc, argv);
    if (backends.count == 0)
        instr_usage_error("name a library with --backend; `instr blas backends` lists them");

    struct blas_session session;
    struct instr_error err;
    int status = blas_session_run(&session, BLAS_PASS, &backends, argv, &err) < 0
                     ? instr_error_print(&err)
                     : session.status;
    blas_session_end(&session);
    instr_vec_free(&backends);
    return status;
}

static int list_backends(int argc, char **argv)
{
    const struct instr_cli cli = {
        .name = "instr blas backends",
        .usage = "",
        .description = "Lists the installed libraries that --backend knows by name. It looks in "
                       "LD_LIBRARY_PATH and in the system's directories.",
        .example = "instr blas backends",
    };
    instr_cli_parse(&cli, argc, argv);
    blas_backends backends = blas_backends_installed();
    static const struct instr_column columns[] = {
        {"", .layout = INSTR_LEFT}, {"", .layout = INSTR_LEFT}, {"", .layout = INSTR_LEFT}};
    struct instr_table table = {INSTR_COLUMNS(columns)};
    instr_vec_each (backend, &backends)
        instr_table_add(&table, instr_cell_text(backend->name),
                        instr_cell_text(backend->has_lapack ? "BLAS, LAPACK" : "BLAS"),
                        instr_cell_text(backend->blas));
    instr_table_print(&table, stdout);
    if (backends.count == 0)
        instr_say(
            "none of OpenBLAS, BLIS and Netlib's BLAS was found; --backend also takes a path");
    else
        instr_say("next: instr blas profile --backend=%s -- PROGRAM",
                  instr_vec_last(&backends).name);
    blas_backends_free(&backends);
    return INSTR_EXIT_DONE;
}

const struct instr_command blas_run_command = {"run", "Run a program on another BLAS.",
                                               run_switched};
const struct instr_command blas_backends_command = {"backends", "List the installed libraries.",
                                                    list_backends};

static int run(int argc, char **argv)
{
    static const struct instr_command *const commands[] = {
        &blas_profile_command,
#ifdef HAVE_SQLITE
        &blas_record_command,  &blas_export_command,   &blas_advise_command,
        &blas_replay_command,
#endif
        &blas_run_command,     &blas_backends_command, NULL,
    };
    static const struct instr_command_group group = {
        .name = "instr blas",
        .description =
            "Works on the BLAS, CBLAS and LAPACK calls of a program that was not rebuilt."
#ifndef HAVE_SQLITE
            " This build lacks SQLite, and with it record, export, advise and replay."
#endif
        ,
        .example = "instr blas profile -- python3 solver.py\n"
                   "instr blas record -o calls.db -- octave cg.m\n"
                   "instr blas advise calls.db",
        .commands = commands,
    };
    return instr_command_dispatch(&group, argc, argv);
}

const struct instr_command instr_blas_command = {
    "blas", "Profile, inspect, switch and replay BLAS and LAPACK calls.", run};
