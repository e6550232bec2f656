/* pattern-analyzer: finds where a traced run waited, and why. */
#include "analyzer/analyze.h"
#include "analyzer/share/join.h"
#include "analyzer/share/summons.h"
#include "common/workers.h"
#include "common/cli.h"
#include "common/output.h"
#include "common/path.h"
#include "common/ranges.h"
#include "common/text.h"
#include "cube/gate.h"
#include "cube/io.h"
#include "result/print.h"
#include "trace/format/layout.h"
#include "trace/seal/recover.h"

#include <errno.h>
#include <malloc.h>
#include <math.h>
#include <strings.h>

struct request {
    const char *trace, *output;
    const char *format;
    bool uses_all;
    INSTR_VEC(struct what_if) what_ifs;
    INSTR_VEC(struct cube_gate) gates;
    struct analyze_options options;
};

static struct exchange exchange = {.size = 1};

static void parse_lists(struct request *request, instr_words *what_ifs, instr_words *gates)
{
    struct instr_error err;
    instr_vec_each (text, what_ifs) {
        struct what_if *what_if = instr_vec_add(&request->what_ifs);
        if (what_if_parse(what_if, *text, &err) < 0)
            instr_usage_error("--what-if: %s", err.text);
    }
    instr_vec_each (text, gates) {
        struct cube_gate *gate = instr_vec_add(&request->gates);
        if (cube_gate_parse(gate, *text, &err) < 0)
            instr_usage_error("%s", err.text);
    }
    request->options.what_ifs = request->what_ifs.items;
    request->options.what_if_count = request->what_ifs.count;
    instr_vec_free(what_ifs);
    instr_vec_free(gates);
}

static void parse_steps(struct part_request *part, const char *text)
{
    const char *rest = text;
    struct instr_range range;
    if (!instr_range_next(&rest, &range) || rest || range.first == 0)
        instr_usage_error("--step takes a step or a range such as 5-9, counted from 1, not '%s'",
                          text);
    part->first_step = range.first;
    part->last_step = range.last;
}

static void parse_part(struct part_request *part, const char *from, const char *to,
                       const char *step)
{
    if (part->phase && !*part->phase)
        instr_usage_error("--phase needs the name of a region");
    if (step && (from || to))
        instr_usage_error("--step cannot be combined with --from or --to");
    if (step)
        parse_steps(part, step);
    if (!from && !to)
        return;
    part->from = instr_cli_seconds("from", from, 0);
    part->to = instr_cli_seconds("to", to, INFINITY);
    if (part->to < part->from)
        instr_usage_error("--to must be later than --from; did you mean --from %s --to %s?", to,
                          from);
    if (part->to == part->from)
        instr_usage_error("--to must be later than --from");
}

static void parse_arguments(struct request *request, int argc, char **argv)
{
    instr_words what_ifs = {0}, gates = {0};
    long long jobs = 0;
    bool no_mpi, json = false;
    const char *from = NULL, *to = NULL, *step = NULL, *steps = NULL, *memory = NULL;
    const struct instr_option options[] = {
        {"output", 'o', "FILE", "write the result here, not to analysis.cubex beside the trace",
         .text = &request->output},
        {"jobs", 'j', "N", "use N threads (default: one for each processor)", .integer = &jobs,
         .low = 1, .high = 4096},
        {"memory", 0, "SIZE",
         "use files in TMPDIR where a process would need more than this, such as 8G (default: what "
         "is available)",
         .text = &memory},
        {"json", 0, NULL, "print the findings as JSON", .flag = &json},
        {"format", .help = "how to print; csv is for --steps, and json the same as --json",
         .text = &request->format, .choices = "text|csv|json"},
        {"steps", 0, "REGION",
         "list time, waiting and efficiency for each step of the main loop, or for each visit to "
         "REGION",
         .text = &steps, .implied = ""},
        {"step", 0, "N[-M]", "analyse only these steps, counted from 1", .text = &step},
        {"phase", 0, "REGION", "analyse only this region and what it calls",
         .text = &request->options.part.phase},
        {"from", 0, "TIME", "analyse only from this time on, such as 1.5 or 20ms into the run",
         .text = &from},
        {"to", 0, "TIME", "analyse only up to this time", .text = &to},
        {"what-if", 0, "CHANGE", "predict the run time after " WHAT_IF_FORMS "; may be repeated",
         .list = &what_ifs},
        {"fail-if", 0, "CONDITION",
         "exit with 1 if a condition such as 'mpi_latesender>5%', 'load_balance<80%', "
         "'time@solve>2s' or 'step_time>30ms' holds; may be repeated",
         .list = &gates},
        {"partial", 0, NULL, "analyse what can be read if event files are missing or damaged",
         .flag = &request->options.allow_damage},
        {"no-clock-repair", 0, NULL, "keep the times of messages received before they were sent",
         .flag = &request->options.keep_clocks},
        {"no-source", 0, NULL, "leave the source files out of the result",
         .flag = &request->options.omit_sources},
        {"all-processes", 0, NULL, "under mpirun, share even a small trace among all",
         .flag = &request->uses_all},
        {"no-mpi", 0, NULL, "work alone, although started from within an MPI job", .flag = &no_mpi},
        {0},
    };
    const struct instr_cli cli = {
        .name = "pattern-analyzer",
        .usage = "TRACE [OPTION]...",
        .description =
            "Finds where a run lost time, what caused it, and what a fix would gain. TRACE is "
            "an OTF2 anchor file or its directory; a run that was killed is recovered first, "
            "and one that is still going is analysed so far, without being disturbed. Under "
            "mpirun, any number of processes share the work and the memory.",
        .example =
            "pattern-analyzer instr-app-1\n"
            "pattern-analyzer instr-app-1 --what-if balance=solve --fail-if 'mpi_latesender>5%'",
        .options = options,
        .min_operands = 1,
        .max_operands = 1,
    };
    instr_cli_parse(&cli, argc, argv);
    request->trace = argv[0];
    parse_lists(request, &what_ifs, &gates);
    parse_part(&request->options.part, from, to, step);
    request->options.lists_steps = steps != NULL;
    request->options.step_region = steps && *steps ? steps : NULL;
    request->options.times_steps = request->gates.count > 0;
    request->format = json ? "json" : request->format ? request->format : "text";
    if (strcmp(request->format, "csv") == 0 && !steps)
        instr_usage_error("--format csv is for the table of --steps");
    uint64_t bytes = memory_available();
    if (memory && (!instr_parse_size(memory, &bytes) || bytes == 0))
        instr_usage_error("--memory takes a size such as 8G, not '%s'", memory);
    memory_set_limit(bytes);
    unsigned fair_share = workers_available() / (unsigned)exchange.size;
    request->options.jobs = jobs ? (unsigned)jobs : fair_share;
    request->options.exchange = &exchange;
}

static int check_output(const char *path, struct instr_error *err)
{
    if (strcmp(path, "-") == 0)
        return instr_fail(err, NULL, 0, "the result needs a file; --json prints the findings");
    if (instr_output_check(path, err) < 0)
        return instr_fail(err, NULL, 0, "%s; name another file with -o", err->text);
    return 0;
}

static bool is_partial(const json_t *report)
{
    return json_is_true(json_object_get(json_object_get(report, "summary"), "partial"));
}

/* A metric of a family that the run did not use is zero, and no mistake. */
static int check_gates(const struct request *request, struct cube *cube, const json_t *report)
{
    int status = INSTR_EXIT_DONE;
    if (request->gates.count > 0 && is_partial(report)) {
        instr_say("--fail-if: a partial result cannot pass");
        status = INSTR_EXIT_FAILURE;
    }
    if (request->gates.count > 0 && json_object_get(report, "windows"))
        instr_say("--fail-if: the trace has windows, so waits and efficiencies are estimates");
    instr_vec_each (gate, &request->gates) {
        char *text = instr_strndup(gate->metric, strcspn(gate->metric, "@")),
             *name = instr_trim(text);
        for (enum instr_metric metric = 0; metric < METRIC_COUNT; metric++) {
            if (strcasecmp(name, instr_catalog[metric].name) == 0 ||
                strcasecmp(name, instr_catalog[metric].title) == 0)
                instr_catalog_define(cube, metric);
        }
        free(text);
        struct instr_error err;
        int rc = cube_gate_check(gate, cube, NULL, &err);
        if (rc != 0)
            instr_error_print(&err);
        if (rc != 0 && status != INSTR_EXIT_USAGE)
            status = rc < 0 ? INSTR_EXIT_USAGE : INSTR_EXIT_FAILURE;
    }
    return status;
}

/* Open MPI gives its processes a terminal, wherever its own output goes. */
static void print_plainly(const json_t *report)
{
    char *text;
    size_t size;
    FILE *buffer = open_memstream(&text, &size);
    if (!buffer)
        instr_out_of_memory();
    print_report(buffer, report);
    fclose(buffer);
    fwrite(text, 1, size, stdout);
    free(text);
}

static int print_findings(const struct request *request, const json_t *report, const char *output,
                          struct instr_error *err)
{
    if (strcmp(request->format, "csv") == 0) {
        print_steps(stdout, report, true);
    } else if (strcmp(request->format, "json") == 0) {
        json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
        putchar('\n');
    } else if (exchange_is_launched()) {
        print_plainly(report);
    } else {
        print_report(stdout, report);
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        return instr_fail(err, NULL, 0, "cannot print the findings: %s", strerror(errno));

    struct instr_text next = {0};
    instr_text_add_shell_word(&next, output);
    if (is_partial(report))
        instr_say("%s: the trace is incomplete, so the result is partial", request->trace);
    instr_say("next: cube-viewer %s", next.data);
    instr_text_free(&next);
    return 0;
}

static int analyze_trace(const struct request *request, const struct instr_trace *trace,
                         const char *output)
{
    struct instr_error err;
    json_t *report = NULL;
    struct cube *cube = analyze(trace, &request->options, &report, &err);
    int rc = cube ? cube_write(cube, output, &err) : -1, status = INSTR_EXIT_DONE;
    if (rc == 0 && request->gates.count > 0)
        cube_gather_totals(cube);
    if (exchange.rank == 0)
        status = rc < 0 || print_findings(request, report, output, &err) < 0
                     ? instr_error_print(&err)
                     : check_gates(request, cube, report);
    json_decref(report);
    cube_free(cube);
    return status;
}

/* Nothing is put into a run that is going on, or that has no directory yet. */
static char *default_output(const struct instr_trace *trace, const struct instr_look *look,
                            const struct part_request *part)
{
    const char *file = part->phase || part->to > 0 || part->first_step ? "analysis-part.cubex"
                                                                       : INSTR_ANALYSIS_FILE;
    if (!look->is_copy)
        return instr_path_join(trace->directory, file);
    if (!look->is_running && instr_directory_holds(look->experiment, INSTR_PROCESSES_DIR))
        return instr_path_join(look->experiment, file);
    const char *name = instr_path_base(look->experiment);
    return instr_format("%s-so-far.cubex", *name == '.' || !*name ? "run" : name);
}

static int lead(const struct request *request)
{
    struct instr_error err;
    struct instr_look look;
    struct instr_trace *trace = instr_recover_and_open(request->trace, &look, &err);
    if (!trace)
        return instr_error_print(&err);
    char *output = request->output ? instr_strdup(request->output)
                                   : default_output(trace, &look, &request->options.part);
    int status = check_output(output, &err) < 0 ||
                         summons_issue(&exchange, trace, look.is_copy, request->uses_all, &err) < 0
                     ? instr_error_print(&err)
                     : analyze_trace(request, trace, output);
    free(output);
    instr_trace_close(trace);
    return status;
}

static void help(const struct request *request, const struct summons *summons)
{
    struct instr_trace *trace = summons_follow(&exchange, summons);
    if (trace)
        analyze_trace(request, trace, "");
    instr_trace_close(trace);
}

/* Large arrays then grow in place and go back to the system when freed. By default the threshold
 * rises as they do. */
static void tune_allocator(void)
{
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
}

/* Only a lack of memory ends a process in mid-work. The launcher must then end the others. */
static bool is_at_work;

static void leave_job(void)
{
    if (is_at_work)
        instr_say("a smaller --memory puts more into files, -j 1 needs less, and processes under "
                  "mpirun share the need");
    if (!exchange.close || is_at_work)
        return;
    summons_dismiss(&exchange);
    exchange.close();
}

int main(int argc, char **argv)
{
    instr_set_program_name("pattern-analyzer");
    tune_allocator();
    bool alone = false;
    for (int i = 1; i < argc; i++)
        alone |= strcmp(argv[i], "--no-mpi") == 0;
    if (!alone)
        exchange = exchange_open();
    atexit(leave_job);

    /* The first process reads the options first, so that help and mistakes are printed once. */
    struct summons summons = {0};
    if (exchange.rank > 0 && !summons_await(&exchange, &summons))
        return INSTR_EXIT_DONE;
    struct request request = {0};
    parse_arguments(&request, argc, argv);
    int status = INSTR_EXIT_DONE;
    is_at_work = true;
    if (exchange.rank == 0)
        status = lead(&request);
    else
        help(&request, &summons);
    is_at_work = false;
    instr_vec_each (what_if, &request.what_ifs)
        free(what_if->region);
    instr_vec_free(&request.what_ifs);
    instr_vec_free(&request.gates);
    return status;
}
