#include "tools/doctor/doctor.h"

#include "common/cli.h"
#include "common/filter.h"
#include "common/spec.h"
#include "common/terminal.h"
#include "common/variables.h"
#include "tools/support/command.h"

#include <stdarg.h>

enum { VERDICT_WIDTH = 7, TOPIC_WIDTH = 13 };

static unsigned counts[VERDICT_FAULT + 1];

static void print_rest(const char *format, va_list arguments)
{
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    instr_print_wrapped(stdout, text, VERDICT_WIDTH + TOPIC_WIDTH, instr_terminal_width(stdout));
    fflush(stdout);
}

void doctor_report(enum verdict verdict, const char *topic, const char *format, ...)
{
    static const struct {
        const char *word;
        enum instr_style style;
    } looks[] = {
        [VERDICT_OK] = {"ok", INSTR_GREEN},
        [VERDICT_LIMIT] = {"limit", INSTR_YELLOW},
        [VERDICT_FAULT] = {"fault", INSTR_RED},
    };
    counts[verdict]++;
    printf("%s%-*s%s%-*s", instr_style(stdout, looks[verdict].style), VERDICT_WIDTH,
           looks[verdict].word, instr_style(stdout, INSTR_PLAIN), TOPIC_WIDTH, topic);
    va_list arguments;
    va_start(arguments, format);
    print_rest(format, arguments);
    va_end(arguments);
}

void doctor_advise(const char *format, ...)
{
    printf("%*s", VERDICT_WIDTH + TOPIC_WIDTH, "fix: ");
    va_list arguments;
    va_start(arguments, format);
    print_rest(format, arguments);
    va_end(arguments);
}

static void report_variable(const char *message)
{
    doctor_report(VERDICT_LIMIT, "Variables", "%s", message);
    doctor_advise("correct or unset it; `instr variables` lists them");
}

static void report_file(enum instr_variable_id id, const struct instr_error *err)
{
    doctor_report(VERDICT_LIMIT, "Variables", "%s", err->text);
    doctor_advise("mend the file, or unset %s", instr_variables[id].name);
}

static void check_variables(void)
{
    instr_variables_check(report_variable);
    struct instr_error err;
    const char *path = instr_variable_text(INSTR_VAR_FILTER);
    struct instr_filter *filter = path ? instr_filter_load(path, &err) : NULL;
    if (path && !filter)
        report_file(INSTR_VAR_FILTER, &err);
    instr_filter_free(filter);

    struct instr_spec spec;
    if (instr_spec_load(&spec, instr_variable_text(INSTR_VAR_METRICS_SPEC), &err) < 0)
        report_file(INSTR_VAR_METRICS_SPEC, &err);
    else
        instr_spec_free(&spec);
}

static int run(int argc, char **argv)
{
    const struct instr_cli cli = {
        .name = "instr doctor",
        .usage = "",
        .description = "Checks the compilers and their plugins, MPI, OpenMP, counters, the clock "
                       "and the disk, partly by measuring a small program, and says how to fix "
                       "each problem. Run it where the job will run. A limit costs one feature; a "
                       "fault prevents measuring, and makes the exit status 1.",
        .example = "instr doctor",
    };
    instr_cli_parse(&cli, argc, argv);
    check_variables();
    doctor_check_compilers();
    doctor_check_mpi();
    doctor_check_mpi_calls();
    doctor_check_disk();
    doctor_check_measurement();
    doctor_check_openmp();
    doctor_check_counters();

    printf("\nFaults: %u. Limits: %u.\n", counts[VERDICT_FAULT], counts[VERDICT_LIMIT]);
    if (counts[VERDICT_FAULT] > 0)
        return INSTR_EXIT_FAILURE;
    fflush(stdout);
    instr_say("next: instr-cc -O2 app.c -o app");
    return INSTR_EXIT_DONE;
}

const struct instr_command instr_doctor_command = {
    "doctor", "Check that this machine can build and measure a program.", run};
