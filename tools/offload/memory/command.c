/* instr offload memory: the report on one memory run, or on several at different sizes. */
#include "common/cli.h"
#include "common/output.h"
#include "common/path.h"
#include "common/suggest.h"
#include "common/text.h"
#include "tools/offload/memory/command.h"
#include "tools/offload/memory/report.h"
#include "trace/format/layout.h"

#include <fnmatch.h>
#include <strings.h>

enum { DEFAULT_TOP = 10 };

struct request {
    char **paths;
    size_t count;
    instr_words names;
    const char *sizes, *output;
    long long top; /* 0 if not given */
    bool json;
};

static void parse_sizes(const struct request *request, double *sizes)
{
    char *list = instr_strdup(request->sizes), *rest = list;
    size_t count = 0;
    for (char *word; (word = strsep(&rest, ",")); count++) {
        double size;
        if (!instr_parse_double(instr_trim(word), &size) || !(size > 0))
            instr_usage_error("--sizes takes positive numbers, not '%s'", word);
        if (count < request->count)
            sizes[count] = size;
    }
    free(list);
    if (count != request->count)
        instr_usage_error("--sizes needs one number for each run: %zu, not %zu", request->count,
                          count);
}

static uint64_t work_of(const struct footprint_run *run)
{
    return run->regions.count ? run->regions.items[0].total.operations : 0;
}

/* A C++ function also goes by its name without the parameters. */
static bool is_called(const char *name, const char *pattern)
{
    size_t length = strlen(pattern);
    return fnmatch(pattern, name, 0) == 0 ||
           (strncmp(name, pattern, length) == 0 && (!name[length] || name[length] == '('));
}

static int check_name(const struct footprint_run *run, const char *pattern, struct instr_error *err)
{
    struct instr_suggestion suggestion = {.typed = pattern};
    instr_vec_each (region, &run->regions) {
        if (is_called(region->name, pattern))
            return 0;
        instr_suggest(&suggestion, region->name);
    }
    return instr_fail(err, run->path, 0, "has no region '%s'%s", pattern,
                      instr_suggestion_text(&suggestion));
}

static bool is_named(const struct footprint_region *region, const instr_words *names)
{
    instr_vec_each (name, names)
        if (is_called(region->name, *name) || is_called(region->function, *name))
            return true;
    return false;
}

static int choose(struct footprint_report *report, const struct request *request,
                  struct instr_error *err)
{
    report->shown = report->runs;
    for (size_t i = 1; i < report->run_count; i++)
        if (work_of(&report->runs[i]) > work_of(report->shown))
            report->shown = &report->runs[i];
    instr_vec_each (name, &request->names)
        if (check_name(report->shown, *name, err) < 0)
            return -1;

    report->is_detailed = request->names.count > 0;
    long long top = request->top ? request->top : DEFAULT_TOP;
    bool has_limit = request->top || !(request->json || report->is_detailed);
    long long taken[FOOTPRINT_INNER_LOOP + 1] = {0};
    instr_vec_each (region, &report->shown->regions)
        if ((!report->is_detailed || is_named(region, &request->names)) &&
            (!has_limit || taken[region->kind]++ < top))
            instr_vec_push(&report->regions, region);
    return 0;
}

static int spare_runs(const struct request *request, struct instr_error *err)
{
    int rc = 0;
    for (size_t i = 0; rc == 0 && request->output && i < request->count; i++) {
        char *file = instr_path_join(request->paths[i], INSTR_MEMORY_FILE);
        rc = instr_output_spares(request->output, file, err);
        if (rc == 0)
            rc = instr_output_spares(request->output, request->paths[i], err);
        free(file);
    }
    return rc;
}

static int print(const struct footprint_report *report, const struct request *request,
                 struct instr_error *err)
{
    struct instr_output output;
    if (spare_runs(request, err) < 0 || instr_output_open(&output, request->output, err) < 0)
        return -1;
    (request->json ? footprint_print_json : footprint_print_text)(report, output.file);
    if (instr_output_commit(&output, err) < 0)
        return -1;
    if (request->json)
        return 0;
    struct instr_text paths = {0};
    for (size_t i = 0; i < request->count; i++) {
        instr_text_add(&paths, " ");
        instr_text_add_shell_word(&paths, request->paths[i]);
    }
    instr_say("next, with the result of a timed run: instr offload FILE.cubex%s", paths.data);
    instr_text_free(&paths);
    return 0;
}

/* Builds for different sizes often differ in their names, so the functions decide. */
static int check_same_program(const struct footprint_run *runs, size_t count,
                              struct instr_error *err)
{
    for (size_t i = 1; i < count; i++) {
        bool is_same = strcmp(runs[i].program, runs[0].program) == 0;
        instr_vec_each (region, &runs[i].regions)
            is_same = is_same || footprint_find(runs, region->name, region->file, region->line);
        if (!is_same)
            return instr_fail(err, runs[i].path, 0,
                              "is a run of %s, which shares no region with %s in %s; growth needs "
                              "runs of one program",
                              runs[i].program, runs[0].program, runs[0].path);
    }
    return 0;
}

static int report_on(const struct request *request, struct instr_error *err)
{
    double *sizes = instr_alloc(request->count, sizeof *sizes);
    if (request->sizes)
        parse_sizes(request, sizes);
    struct footprint_run *runs = instr_alloc(request->count, sizeof *runs);
    struct footprint_report report = {.runs = runs, .run_count = request->count};
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < request->count; i++)
        rc = footprint_load(&runs[i], request->paths[i], err);
    if (rc == 0)
        rc = check_same_program(runs, request->count, err);
    if (rc == 0 && (request->sizes || growth_guess_sizes(runs, request->count, sizes)))
        report.sizes = sizes;
    if (rc == 0)
        rc = choose(&report, request, err);
    if (rc == 0)
        rc = print(&report, request, err);

    for (size_t i = 0; i < request->count; i++)
        footprint_free(&runs[i]);
    instr_vec_free(&report.regions);
    free(runs);
    free(sizes);
    return rc;
}

static int run(int argc, char **argv)
{
    struct request request = {.paths = argv};
    const char *format = "text";
    const struct instr_option options[] = {
        {"region", 'r', "NAME",
         "Show this loop, or this function with its loops, in detail. May hold wildcards, and be "
         "repeated.",
         .list = &request.names},
        {"top", 'n', "N",
         "Show the N functions, outer loops and inner loops that do most work. Default: 10, and "
         "all in JSON.",
         .integer = &request.top, .low = 1, .high = 1000000},
        {"sizes", 0, "N,...",
         "Each run's problem size. Default: the first number in which their command lines differ.",
         .text = &request.sizes},
        {"format", 0, "FORMAT", "text, or json with exact counts. Default: text.", .text = &format,
         .choices = "text|json"},
        {"output", 'o', "FILE", "Write to FILE instead of the standard output.",
         .text = &request.output},
        {0},
    };
    const struct instr_cli cli = {
        .name = "instr offload memory",
        .usage = "DIRECTORY... [OPTION]...",
        .description = "Shows what each function and loop did to memory in the run of a program "
                       "that was built with --instr-memory: the bytes that must go in and come "
                       "out, reuse, strides, hot addresses and loop-carried dependences. Given "
                       "runs at several problem sizes, it shows the largest, and fits how "
                       "footprint and work grow.",
        .example = "instr-cc --instr-memory -O2 app.c -o app\n./app 100; ./app 200\n"
                   "instr offload memory instr-app-1 instr-app-2",
        .options = options,
        .min_operands = 1,
        .max_operands = -1,
    };
    request.count = (size_t)instr_cli_parse(&cli, argc, argv);
    request.json = strcasecmp(format, "json") == 0;

    struct instr_error err;
    int rc = report_on(&request, &err);
    instr_vec_free(&request.names);
    return rc < 0 ? instr_error_print(&err) : INSTR_EXIT_DONE;
}

const struct instr_command offload_memory_command = {
    "memory", "Show the footprints and dependences of a memory run.", run};
