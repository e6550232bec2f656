/* instr scaling: how a program's time changes with the size of its job. */
#include "tools/scaling/study.h"

#include "tools/support/algebra.h"
#include "tools/support/command.h"

#include <errno.h>

struct request {
    const char *format, *table, *output;
    long long to;
};

static bool is_repeated(char **files, int index)
{
    for (int i = 0; i < index; i++)
        if (strcmp(files[i], files[index]) == 0)
            return true;
    return false;
}

/* One at a time, so that a study needs no more memory than its largest run. */
static int read_runs(struct scaling_study *study, char **files, int count, const char *output,
                     struct instr_error *err)
{
    for (int i = 0; i < count; i++) {
        if (is_repeated(files, i))
            return instr_fail(err, files[i], 0, "is given twice; a repeat must be another run");
        struct cube *cube = instr_load_result(files[i], output, err);
        int rc = cube ? scaling_add_run(study, cube, files[i], err) : -1;
        cube_free(cube);
        if (rc < 0)
            return -1;
    }
    scaling_settle(study);
    instr_vec_each (size, &study->sizes)
        if (!(size->shortest > 0 && size->computing > 0))
            return instr_fail(err, size->files.items[0], 0, "has no computation%s",
                              study->keeps_set_up ? "" : " outside its set-up; --whole keeps that");
    if (study->sizes.items[0].threads == instr_vec_last(&study->sizes).threads)
        return instr_fail(err, NULL, 0,
                          "every run has %u threads in all; a study needs at least two sizes",
                          study->shown_threads);
    return 0;
}

static int save(const struct scaling_study *study, json_t *report, const char *output,
                struct instr_error *err)
{
    struct cube *cube = instr_load_result(study->shown_file, output, err);
    if (!cube)
        return -1;
    char *text = instr_json_dump(json_incref(report), JSON_COMPACT);
    cube_set_member(cube, "instr.scaling.json", text, strlen(text));
    free(text);
    int rc = instr_save_result(cube, output, err);
    cube_free(cube);
    return rc;
}

static int report_on(struct scaling_study *study, const struct request *request,
                     struct instr_error *err)
{
    json_t *report =
        scaling_report(study, request->to ? (double)request->to : 2.0 * study->shown_threads);
    if (strcmp(request->format, "json") == 0)
        instr_json_print(stdout, json_incref(report), JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    else if (strcmp(request->format, "csv") == 0)
        scaling_print_csv(report, request->table && strcmp(request->table, "losses") == 0, stdout);
    else
        scaling_print(report, stdout);
    int rc = fflush(stdout) != 0 || ferror(stdout)
                 ? instr_fail(err, NULL, 0, "cannot print the study: %s", strerror(errno))
             : request->output ? save(study, report, request->output, err)
                               : 0;
    json_decref(report);
    return rc;
}

static void study_free(struct scaling_study *study)
{
    instr_vec_each (size, &study->sizes) {
        instr_vec_free(&size->files);
        instr_vec_free(&size->amounts);
    }
    instr_vec_free(&study->sizes);
    instr_vec_free(&study->paths);
    instr_keys_free(&study->path_keys);
    instr_keys_free(&study->texts);
    json_decref(study->notes);
}

static int run(int argc, char **argv)
{
    struct scaling_study study = {0};
    struct request request = {.format = "text"};
    const struct instr_option options[] = {
        {"weak", .help = "The problem grows with the job, so the time should stay the same.",
         .flag = &study.is_weak},
        {"whole", .help = "Keep the set-up and the end; only MPI's own are left out then.",
         .flag = &study.keeps_set_up},
        {"to", 0, "THREADS",
         "Project to so many threads of all ranks together; by default twice the largest run's.",
         .integer = &request.to, .low = 2, .high = 1LL << 40},
        {"format", 0, "text|csv|json", "How to print.", .text = &request.format,
         .choices = "text|csv|json"},
        {"table", 0, "sizes|losses", "Which table CSV gives; by default the sizes.",
         .text = &request.table, .choices = "sizes|losses"},
        {"output", 'o', "FILE", "Also write the largest run with the study, for cube-viewer.",
         .text = &request.output},
        {0},
    };
    const struct instr_cli cli = {
        .name = "instr scaling",
        .usage = "RESULT... [--weak] [OPTION]...",
        .description = "Compares results or profiles of one program at several sizes, in any "
                       "order. Runs of one size are averaged. "
                       "Gives the speed-up and the efficiencies, the call paths that stop scaling "
                       "and why, and a projection to a larger size.",
        .example = "instr scaling instr-app-*\ninstr scaling --weak --to 4096 n*/profile.cubex -o "
                   "study.cubex",
        .options = options,
        .min_operands = 2,
        .max_operands = -1,
    };
    int count = instr_cli_parse(&cli, argc, argv);
    if (request.table && strcmp(request.format, "csv") != 0)
        instr_usage_error("--table goes with --format csv");
    if (request.output && strcmp(request.output, "-") == 0)
        instr_usage_error("the standard output has the study; give -o a file");

    struct instr_error err;
    study.notes = json_array();
    int rc = read_runs(&study, argv, count, request.output, &err);
    rc = rc < 0 ? rc : report_on(&study, &request, &err);
    study_free(&study);
    return rc < 0 ? instr_error_print(&err) : INSTR_EXIT_DONE;
}

const struct instr_command instr_scaling_command = {"scaling",
                                                    "Find what stops a program from scaling.", run};
