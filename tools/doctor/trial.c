/* Builds and measures a small program, as a user would. */
#include "tools/doctor/doctor.h"

#include "common/install.h"
#include "common/output.h"
#include "common/path.h"
#include "common/text.h"
#include "common/variables.h"
#include "instrumenter/driver/process.h"
#include "symbols/linkage.h"
#include "symbols/object.h"
#include "common/temporary.h"

#include <strings.h>

static const char team_program[] = "volatile int sink;\n"
                                   "int main(void)\n"
                                   "{\n"
                                   "#pragma omp parallel num_threads(2)\n"
                                   "    sink = 1;\n"
                                   "    return 0;\n"
                                   "}\n";

static const char mpi_program[] = "#include <mpi.h>\n"
                                  "int main(void)\n"
                                  "{\n"
                                  "    MPI_Init(0, 0);\n"
                                  "    MPI_Barrier(MPI_COMM_WORLD);\n"
                                  "    return MPI_Finalize();\n"
                                  "}\n";

struct trial {
    const char *failed_step; /* or NULL */
    char *messages;          /* of the last step */
    char *mpi_library;       /* the one that it loads, or NULL */
};

static char *write_source(const char *text)
{
    char *path = process_scratch_path("trial.c");
    struct instr_error err;
    if (instr_output_write(path, text, strlen(text), &err) < 0)
        exit(instr_error_print(&err));
    return path;
}

static bool build(const char *text, const char *flag, const char *executable, char **messages)
{
    words wrapper = {0}, arguments = {0};
    words_adopt(&wrapper, instr_install_path(INSTR_BIN_DIR, "instr-cc"));
    words_add(&arguments, flag, "-o", executable);
    words_adopt(&arguments, write_source(text));
    int status = process_capture(&wrapper, &arguments, messages);
    words_free(&arguments);
    words_free(&wrapper);
    return status == 0;
}

static bool measure(const char *executable, const char *experiment, char **messages)
{
    words env = {0}, arguments = {0};
    words_add(&env, "env", "-u", "INSTR_FILTER", "INSTR_INFO=on", "INSTR_MODE=trace");
    words_adopt(&arguments, instr_format("INSTR_DIR=%s", experiment));
    /* On a login node, MPI_Init may wait for ever. */
    words_add(&arguments, "timeout", "--foreground", "--kill-after=5", "60", executable);
    int status = process_capture(&env, &arguments, messages);
    words_free(&arguments);
    words_free(&env);
    return status == 0;
}

static char *loaded_mpi(const char *executable)
{
    struct instr_linkage linkage;
    instr_linkage_read(&linkage, executable, NULL, false);
    const char *abi;
    const struct instr_linked_library *library = instr_linkage_mpi(&linkage, NULL, &abi);
    char *path = library ? instr_strdup(library->path) : NULL;
    instr_linkage_free(&linkage);
    return path;
}

static void trial_free(struct trial *trial)
{
    free(trial->messages);
    free(trial->mpi_library);
}

/* The trial succeeds if the trace defines `region`. It runs where the user's experiment would go,
 * if that is writable, so that it meets the same file system. */
static struct trial try_program(const char *text, const char *flag, const char *region)
{
    char *executable = process_scratch_path("trial");
    char *parent = doctor_experiment_parent();
    char *place = instr_temporary_directory_in(parent, ".instr-doctor", NULL);
    if (!place)
        place = instr_path_directory(executable);
    char *experiment = instr_path_join(place, "run");
    char *definitions = instr_path_join(experiment, "trace.def");

    struct trial trial = {0};
    if (!build(text, flag, executable, &trial.messages)) {
        trial.failed_step = "does not build";
    } else {
        free(trial.messages);
        trial.mpi_library = loaded_mpi(executable);
        if (!measure(executable, experiment, &trial.messages))
            trial.failed_step = "does not run";
        else if (!instr_file_holds(definitions, region))
            trial.failed_step = "is not recorded";
    }
    instr_temporary_remove(place);
    free(definitions);
    free(experiment);
    free(place);
    free(parent);
    free(executable);
    return trial;
}

/* Reports the rest of the line in which the measurement says `start`. */
static void report_decision(enum verdict verdict, const char *topic, const char *messages,
                            const char *start)
{
    const char *line = strstr(messages, start);
    if (line)
        doctor_report(verdict, topic, "%.*s", (int)strcspn(line, "\n"), line);
}

static void report_decisions(const char *messages)
{
    bool counter = strstr(messages, "the clock is the cycle counter") != NULL;
    report_decision(counter ? VERDICT_OK : VERDICT_LIMIT, "Clock", messages, "the clock is");
    if (!counter)
        doctor_advise("%s", instr_variable_is(INSTR_VAR_CLOCK, "monotonic")
                                ? "unset INSTR_CLOCK"
                                : "probes cost more without a stable cycle counter; if this is a "
                                  "virtual machine, give it an invariant TSC");

    bool mapped = strstr(messages, "in a mapped file") != NULL;
    report_decision(mapped ? VERDICT_OK : VERDICT_LIMIT, "Buffers", messages, "events are kept");
    if (!mapped)
        doctor_advise("if that helper is killed with the program, the latest events are lost; to "
                      "prevent that, point INSTR_DIR at "
                      "a local file system and leave INSTR_BUFFER unset");
}

void doctor_check_measurement(void)
{
    struct trial trial = try_program(team_program, "-O1", "trial.c");
    if (trial.failed_step) {
        doctor_report(VERDICT_FAULT, "Measurement", "a small C program %s:\n%s", trial.failed_step,
                      instr_trim(trial.messages));
        doctor_advise("mend the faults above, or install instr again");
    } else {
        doctor_report(VERDICT_OK, "Measurement", "a small C program builds and leaves a trace");
        report_decisions(trial.messages);
    }
    trial_free(&trial);
}

void doctor_check_mpi_calls(void)
{
    char *linked = doctor_default_mpi_library();
    if (!linked)
        return;
    struct trial trial = try_program(mpi_program, "-O1", "MPI_Barrier");
    if (trial.mpi_library && !instr_path_is_same(trial.mpi_library, linked)) {
        doctor_report(VERDICT_LIMIT, "MPI", "a program is linked with %s, but loads %s", linked,
                      trial.mpi_library);
        doctor_advise(
            "unless that is meant, load one MPI's module only, and check LD_LIBRARY_PATH");
    }
    free(linked);
    if (trial.failed_step) {
        doctor_report(VERDICT_LIMIT, "MPI", "a small MPI program, started without mpirun, %s:\n%s",
                      trial.failed_step, instr_trim(trial.messages));
        doctor_advise("load the MPI's module, and try on a compute node; if the MPI has changed, "
                      "build instr again");
    } else {
        doctor_report(VERDICT_OK, "MPI", "the calls of a small program are recorded");
    }
    trial_free(&trial);
}

void doctor_check_openmp(void)
{
    struct trial trial = try_program(team_program, "-fopenmp", "!$omp parallel");
    const char *tool = getenv("OMP_TOOL");
    if (!trial.failed_step) {
        doctor_report(VERDICT_OK, "OpenMP", "a parallel region is recorded");
    } else if (tool && strcasecmp(tool, "disabled") == 0) {
        doctor_report(VERDICT_LIMIT, "OpenMP", "OMP_TOOL=%s keeps the runtime from reporting",
                      tool);
        doctor_advise("unset OMP_TOOL, or build with --instr-omp=rewrite");
    } else {
        doctor_report(VERDICT_LIMIT, "OpenMP", "a small OpenMP program %s", trial.failed_step);
        doctor_advise("install LLVM's OpenMP runtime (Debian: libomp-VERSION-dev) and build instr "
                      "again, or build with --instr-compiler=gcc");
    }
    trial_free(&trial);
}
