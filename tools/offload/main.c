/* instr offload: reads results and memory runs, and says what is worth an accelerator. */
#include "common/input.h"
#include "common/json.h"
#include "common/lines.h"
#include "common/path.h"
#include "common/suggest.h"
#include "common/text.h"
#include "cube/io.h"
#include "tools/offload/memory/command.h"
#include "tools/offload/report.h"
#include "tools/support/results.h"

#include <limits.h>
#include <math.h>

struct request {
    char **paths; /* of results and memory runs; ends with NULL */
    const char *target, *format, *output, *blas;
    long long ranks_per_device;
    bool is_same_size;
    INSTR_VEC(struct footprint_run) runs;
    blas_recording recording;
};

static int load_path(struct report *report, struct request *request, const char *path,
                     struct instr_error *err)
{
    if (footprint_is_run(path)) {
        struct footprint_run run;
        if (footprint_load(&run, path, err) < 0)
            return -1;
        instr_vec_push(&request->runs, run);
        return 0;
    }
    struct report_input *input = instr_vec_add(&report->inputs);
    input->path = path;
    input->cube = instr_load_result(path, request->output, err);
    return input->cube ? shares_open(&input->shares, input->cube, path, err) : -1;
}

static int load(struct report *report, struct request *request, struct instr_error *err)
{
    if (target_load(&report->target, request->target, err) < 0)
        return -1;
    for (char **path = request->paths; *path; path++)
        if (load_path(report, request, *path, err) < 0)
            return -1;
    if (report->inputs.count == 0)
        return instr_fail(err, request->paths[0], 0,
                          "is a memory run, whose probes make its times meaningless; also name the "
                          "result of a build without --instr-memory");
    return request->blas ? blas_recording_load(&request->recording, request->blas, err) : 0;
}

static int analyse(struct report *report, const struct request *request, struct instr_error *err)
{
    instr_vec_each (input, &report->inputs) {
        input->is_selected = instr_alloc(input->cube->region_count, sizeof *input->is_selected);
        if (report->selection.count &&
            projection_of_names(&input->shares, &report->selection, input->path, &input->selected,
                                input->is_selected, err) < 0)
            return -1;
        input->rows = projection_of(&input->shares, report->unit, report->threshold);
        input->evidence = (struct evidence){
            .runs = request->runs.items,
            .run_count = request->runs.count,
            .blas = &request->recording,
            .ranks_per_device = fmin((double)request->ranks_per_device, input->shares.ranks),
        };
        evidence_choose_run(&input->evidence, &input->shares, request->is_same_size);
        input->verdict = verdict_of(&input->shares, &report->target, &input->evidence,
                                    report->threshold, input->is_selected);
        report_add_notes(report, input);
    }
    report_compare_ranks(report);
    return 0;
}

static int write_result(const struct report *report, const char *path, struct instr_error *err)
{
    struct cube *cube = report->inputs.items[0].cube;
    char *text = instr_json_dump(report_to_json(report), JSON_COMPACT | JSON_REAL_PRECISION(12));
    cube_set_member(cube, "instr.offload.json", text, strlen(text));
    free(text);
    return cube_write(cube, path, err);
}

static bool wants_memory_run(const struct report_input *input)
{
    instr_vec_each (candidate, &input->verdict.candidates)
        if (candidate->obstacle == OBSTACLE_NO_FOOTPRINT && !evidence_is_blas(candidate->region))
            return !input->evidence.run;
    return false;
}

/* Rebuilding the program itself would lose the binary that the mix is read from. */
static void say_how_to_make_memory_run(const struct report_input *input, const char *command)
{
    const char *measured = cube_attr(&input->cube->attrs, CUBE_ATTR_COMMAND);
    char *arguments = instr_printable(measured ? evidence_arguments(measured) : " ARGUMENTS");
    char launcher[32] = "";
    if (input->shares.ranks > 1)
        snprintf(launcher, sizeof launcher, "mpirun -n %u ", input->shares.ranks);
    instr_say(
        "next: build a COPY of the program with --instr-memory, by the same compiler, and then\n"
        "    INSTR_DIR=memory-run %sCOPY%s\n"
        "    %s memory-run%s",
        launcher, arguments, command, measured ? "" : " --same-size");
    free(arguments);
}

/* `command` is this one, as it was typed. */
static void say_next_command(const struct report *report, const struct request *request,
                             const char *command)
{
    fflush(stdout);
    if (request->output)
        instr_command_say_next("cube-viewer", request->output);
    else if (wants_memory_run(report->inputs.items))
        say_how_to_make_memory_run(report->inputs.items, command);
    else
        instr_say("next: %s -o offload.cubex && cube-viewer offload.cubex", command);
}

static int make_report(struct report *report, struct request *request, const char *command,
                       struct instr_error *err)
{
    if (load(report, request, err) < 0 || analyse(report, request, err) < 0)
        return -1;
    if (request->output && write_result(report, request->output, err) < 0)
        return -1;
    if (strcmp(request->format, "json") == 0) {
        instr_json_print(stdout, report_to_json(report), JSON_INDENT(2) | JSON_REAL_PRECISION(12));
    } else {
        report_print(report);
        say_next_command(report, request, command);
    }
    return 0;
}

static int list_targets(int argc, char **argv)
{
    const struct instr_cli cli = {
        .name = "instr offload targets",
        .usage = "[NAME]",
        .description = "Lists the targets that come with instr, or prints the file of one, with "
                       "its assumptions.",
        .example = "instr offload targets gpu >my.target\n"
                   "instr offload instr-app-1 --target my.target",
        .max_operands = 1,
    };
    struct instr_error err;
    struct target target;
    if (instr_cli_parse(&cli, argc, argv) == 0) {
        struct instr_table table = instr_table_of_terms();
        const char *const *name = target_installed;
        for (; *name && target_load(&target, *name, &err) == 0; name++)
            instr_table_add(&table, instr_cell_text(*name), instr_cell_text(target.description));
        instr_table_print(&table, stdout);
        if (*name)
            return instr_error_print(&err);
        instr_say("next: instr offload targets %s", TARGET_DEFAULT);
        return INSTR_EXIT_DONE;
    }
    char *path = target_load(&target, argv[0], &err) == 0 ? target_path(argv[0], &err) : NULL;
    size_t size;
    char *text = path ? instr_read_file(path, INSTR_TEXT_FILE_LIMIT, &size, &err) : NULL;
    int status = text ? INSTR_EXIT_DONE : instr_error_print(&err);
    if (text)
        fwrite(text, 1, size, stdout);
    free(text);
    free(path);
    return status;
}

static const struct instr_command *const commands[] = {
    &(const struct instr_command){"mix", "Decode the routines that take most time.", mix_command},
    &offload_memory_command,
    &(const struct instr_command){"targets", "List the targets, or print one.", list_targets},
    NULL,
};

static void parse(struct report *report, struct request *request, int argc, char **argv)
{
    const char *unit = "function";
    double percent = 1;
    long long top = 10;
    const struct instr_option options[] = {
        {"target", 0, "NAME", "One of `instr offload targets`, or a file; by default gpu.",
         .text = &request->target},
        {"by", .help = "What the projection lists; by default functions.", .text = &unit,
         .choices = "function|callpath|loop"},
        {"region", 'r', "NAME",
         "Also judge this function or loop with its callees, and project all such together. May "
         "hold wildcards, be the end of a call path such as 'solve;sweep', and be repeated.",
         .list = &report->selection},
        {"goal", 0, "SPEEDUP", "Say what factor gives the program this speed-up; by default 2.",
         .number = &report->goal},
        {"top", 'n', "N", "List at most N rows; by default 10.", .integer = &top, .low = 1,
         .high = INT_MAX},
        {"threshold", 't', "PERCENT", "Leave out what has a smaller share; by default 1.",
         .number = &percent},
        {"ranks-per-device", 0, "N", "So many ranks share a device and its link; by default 1.",
         .integer = &request->ranks_per_device, .low = 1, .high = INT_MAX},
        {"same-size", .help = "Use a memory run with other arguments: its calls do the same work.",
         .flag = &request->is_same_size},
        {"blas", 0, "FILE", "Take the size of each BLAS call from this `instr blas record`.",
         .text = &request->blas},
        {"format", .help = "By default text.", .text = &request->format, .choices = "text|json"},
        {"output", 'o', "FILE", "Also write the first result with this report, for cube-viewer.",
         .text = &request->output},
        {0},
    };
    char *description = instr_command_describe(
        "Says which routines are worth moving to an accelerator, and what the whole program would "
        "gain. A result gives the times. A run built with --instr-memory adds the data moved and "
        "the dependences. Several results, for several inputs, show whose rank changes.",
        commands);
    const struct instr_cli cli = {
        .name = "instr offload",
        .usage = "RESULT... [MEMORY-RUN]... [OPTION]...",
        .description = description,
        .example = "instr offload instr-app-1\n"
                   "instr offload instr-app-1 instr-app-2 --target fpga\n"
                   "instr offload instr-app-1 --region force --region 'solve;sweep' --goal 3",
        .options = options,
        .min_operands = 1,
        .max_operands = -1,
    };
    instr_cli_parse(&cli, argc, argv);
    free(description);
    if (!(percent >= 0 && percent <= 100))
        instr_usage_error("--threshold takes a percentage from 0 to 100");
    if (!(report->goal > 1 && isfinite(report->goal)))
        instr_usage_error("--goal takes a speed-up above 1");
    if (request->output && !instr_ends_with(request->output, ".cubex"))
        instr_usage_error("-o takes a name that ends in .cubex; for JSON, use --format json");
    report->threshold = percent / 100;
    report->top = (size_t)top;
    report->unit = strcmp(unit, "loop") == 0       ? BY_LOOP
                   : strcmp(unit, "callpath") == 0 ? BY_CALLPATH
                                                   : BY_FUNCTION;
}

/* A word that names no file may be a misspelt command. */
static void reject_misspelt_command(const char *word)
{
    struct instr_suggestion suggestion = {.typed = word};
    for (const struct instr_command *const *command = commands; *command; command++)
        instr_suggest(&suggestion, (*command)->name);
    if (!suggestion.best || instr_path_exists(word))
        return;
    if (instr_command_find(commands, word))
        instr_usage_error("put '%s' before the options: instr offload %s [OPTION]...", word, word);
    instr_command_reject(commands, word);
}

static int run(int argc, char **argv)
{
    const struct instr_command *command = instr_command_find(commands, argv[1]);
    if (command)
        return command->run(argc - 1, argv + 1);

    struct instr_text typed = {0};
    instr_text_add(&typed, "instr");
    for (int i = 0; i < argc; i++) {
        instr_text_add(&typed, " ");
        instr_text_add_shell_word(&typed, argv[i]);
    }
    struct report report = {.goal = 2};
    struct request request = {
        .paths = argv, .target = TARGET_DEFAULT, .format = "text", .ranks_per_device = 1};
    parse(&report, &request, argc, argv);
    reject_misspelt_command(argv[0]);

    struct instr_error err;
    int rc = make_report(&report, &request, typed.data, &err);
    report_free(&report);
    instr_vec_each (memory_run, &request.runs)
        footprint_free(memory_run);
    instr_vec_free(&request.runs);
    instr_vec_free(&request.recording);
    instr_text_free(&typed);
    return rc < 0 ? instr_error_print(&err) : INSTR_EXIT_DONE;
}

const struct instr_command instr_offload_command = {
    "offload", "Say which routines are worth an accelerator.", run};
