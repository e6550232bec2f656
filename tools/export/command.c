/* instr export: streams a trace in the formats of other tools. */
#include "analyzer/scan/scan.h"
#include "common/cli.h"
#include "common/output.h"
#include "common/terminal.h"
#include "tools/export/format.h"
#include "tools/export/selection.h"
#include "tools/support/command.h"
#include "trace/format/gaps.h"
#include "trace/seal/recover.h"

#include <math.h>
#include <strings.h>

struct request {
    const struct export_format *format;
    const char *output;
    double from, to; /* seconds */
    export_ranks ranks;
};

static uint64_t tick_at(const struct instr_trace *trace, double seconds)
{
    double ticks = round(seconds * (double)trace->ticks_per_second);
    return ticks < (double)(UINT64_MAX - trace->begin) ? trace->begin + (uint64_t)ticks
                                                       : UINT64_MAX;
}

/* Marks the processes that were asked for in `wanted`. */
static int choose_processes(const struct instr_trace *trace, const export_ranks *ranks,
                            bool *wanted, struct instr_error *err)
{
    uint32_t highest = 0;
    for (uint32_t i = 0; i < trace->process_count; i++) {
        uint32_t rank = trace->processes[i].rank;
        highest = rank > highest ? rank : highest;
        wanted[i] = ranks->count == 0;
        instr_vec_each (range, ranks)
            wanted[i] |= rank >= range->first && rank <= range->last;
    }
    instr_vec_each (range, ranks) {
        if (range->last > highest)
            return instr_fail(err, trace->anchor, 0, "has no rank %u; its highest is %u",
                              range->last, highest);
    }
    return 0;
}

static int walk_location(const struct export_job *job, const struct export_format *format,
                         struct instr_walk walk, uint32_t location, struct instr_error *err)
{
    struct instr_walker walker;
    if (instr_walker_open(&walker, job->trace, location, walk, err) < 0)
        return -1;
    struct instr_event event;
    int rc;
    while ((rc = instr_walker_next(&walker, &event, err)) > 0)
        if (format->other && event.time >= walk.begin &&
            (event.record.kind | 1) != INSTR_RECORD_LEAVE)
            format->other(job, location, &event);
    instr_walker_close(&walker);
    return rc;
}

static uint64_t envelope_of(const struct analysis *analysis, uint64_t own, uint64_t peer,
                            uint64_t comm, uint32_t tag, bool is_send)
{
    return instr_hash(instr_hash(is_send ? own << 32 | peer : peer << 32 | own) ^
                      (comm << 32 | (analysis->may_have_gaps ? instr_tag_class(tag) : tag)));
}

/* The scan lists a process's ends in the order in which MPI matches them. So the nth with a given
 * envelope has the same id on both sides, and no other process need be read. Those in gaps count.
 */
static void put_messages(const struct export_job *job, const struct export_format *format,
                         struct instr_walk walk, const struct analysis *analysis, uint32_t own,
                         bool are_sends)
{
    const struct process *process = &analysis->processes[own];
    const message_ends *ends = are_sends ? &process->sent : &process->received;
    struct folded_cursor cursor = {analysis, own, are_sends ? FOLDED_SENDS : FOLDED_RECEIVES, 0};
    struct instr_map counts = {0};
    instr_vec_each (end, ends) {
        for (const struct folded_records *folded; (folded = folded_before(&cursor, &end->op));)
            *instr_map_slot(&counts, envelope_of(analysis, own, folded->peer, folded->series,
                                                 folded->detail, are_sends)) += folded->count;
        uint64_t envelope = envelope_of(analysis, own, end->peer, end->comm, end->tag, are_sends);
        uint64_t id = instr_hash(instr_hash(envelope ^ (analysis->may_have_gaps ? end->tag : 0)) +
                                 (*instr_map_slot(&counts, envelope))++);
        if (end->time >= walk.begin && end->time <= walk.end)
            format->message(job,
                            &(struct export_message){id, end->time, end->bytes, end->location,
                                                     end->peer, end->comm, end->tag, are_sends});
    }
    instr_map_free(&counts);
}

static int walk_process(const struct export_job *job, const struct export_format *format,
                        struct instr_walk walk, struct analysis *analysis, uint32_t index,
                        struct instr_error *err)
{
    const struct instr_trace_process *threads = &job->trace->processes[index];
    for (uint32_t i = 0; i < threads->location_count; i++)
        if (walk_location(job, format, walk, threads->first_location + i, err) < 0)
            return -1;
    if (!format->message || job->trace->comm_count == 0)
        return 0;
    scan_process(analysis, index, &(struct instr_progress){0});
    const struct process *process = &analysis->processes[index];
    if (process->damage.count > 0)
        return instr_fail(err, NULL, 0, "%s", process->damage.items);
    put_messages(job, format, walk, analysis, index, true);
    put_messages(job, format, walk, analysis, index, false);
    analysis_forget(analysis, index);
    return 0;
}

static int walk_processes(struct export_job *job, const struct request *request,
                          struct instr_error *err)
{
    const struct instr_trace *trace = job->trace;
    struct analysis *analysis = analysis_new(trace, 1, NULL, err);
    if (!analysis)
        return -1;
    analysis->keeps_messages = true;
    struct instr_walk walk = request->format->walk;
    walk.context = job;
    walk.begin = request->from > 0 ? tick_at(trace, request->from) : 0;
    walk.end = tick_at(trace, request->to);
    /* The sums of a gap have no true place in time. */
    walk.shows_gaps = request->format == &export_folded && request->from == 0 && isinf(request->to);
    if (analysis->may_have_gaps && !walk.shows_gaps)
        instr_say(
            "warning: the trace has the events of some windows only, and the rest is left out");

    struct instr_progress progress;
    instr_progress_begin(&progress, "Exporting", trace->process_count);
    int rc = 0;
    for (uint32_t i = 0; i < trace->process_count && rc == 0 && !ferror(job->out); i++) {
        if (job->wanted[i])
            rc = walk_process(job, request->format, walk, analysis, i, err);
        instr_progress_advance(&progress, 1);
    }
    instr_progress_end(&progress);
    analysis_free(analysis);
    return rc;
}

static int write_export(const struct instr_trace *trace, const bool *wanted,
                        const struct request *request, struct instr_error *err)
{
    double length = (double)trace->length / (double)trace->ticks_per_second;
    if (trace->length > 0 && request->from > length)
        return instr_fail(err, trace->anchor, 0, "ends at %s, before --from",
                          instr_seconds_text(length).text);
    struct instr_output out;
    if ((request->output && instr_output_spares(request->output, trace->anchor, err) < 0) ||
        instr_output_open(&out, request->output, err) < 0)
        return -1;
    struct export_job job = {.trace = trace, .out = out.file, .wanted = wanted};
    request->format->start(&job);
    int rc = walk_processes(&job, request, err);
    if (request->format->finish)
        request->format->finish(&job);
    if (rc == 0)
        return instr_output_commit(&out, err);
    instr_output_discard(&out);
    return -1;
}

static int export_trace(const char *path, const struct request *request, struct instr_error *err)
{
    struct instr_trace *trace = instr_recover_and_open(path, &(struct instr_look){0}, err);
    if (!trace)
        return -1;
    for (uint32_t i = 0; i < trace->warning_count; i++)
        instr_say("warning: %s", trace->warnings[i]);
    bool *wanted = instr_alloc(trace->process_count, sizeof *wanted);
    int rc = choose_processes(trace, &request->ranks, wanted, err);
    if (rc == 0)
        rc = write_export(trace, wanted, request, err);
    free(wanted);
    instr_trace_close(trace);
    return rc;
}

static const struct export_format *format_named(const char *name)
{
    static const struct export_format *const formats[] = {&export_csv, &export_folded};
    for (size_t i = 0; i < INSTR_COUNT(formats); i++) {
        if (strcasecmp(name, formats[i]->name) == 0)
            return formats[i];
    }
    return &export_perfetto;
}

static int run(int argc, char **argv)
{
    struct request request = {0};
    const char *format = "perfetto", *from = NULL, *to = NULL, *ranks = NULL;
    const struct instr_option options[] = {
        {"format", 'f', "FORMAT", "perfetto (the default), csv or folded.", .text = &format,
         .choices = "perfetto|csv|folded"},
        {"from", 0, "TIME", "Start this long after the run began, as in 1.5 or 20ms.",
         .text = &from},
        {"to", 0, "TIME", "End this long after the run began.", .text = &to},
        {"ranks", 0, "LIST", "Only these ranks, as in 0,4-7.", .text = &ranks},
        {"output", 'o', "FILE", "Write here, not to standard output.", .text = &request.output},
        {0},
    };
    const struct instr_cli cli = {
        .name = "instr export",
        .usage = "TRACE [OPTION]...",
        .description = "Streams a trace for other tools: as JSON for Perfetto, with messages as "
                       "flows; as CSV, one row for each visit and message; or as folded stacks "
                       "for flame graphs.",
        .example = "instr export instr-app-1 --format perfetto -o trace.json\n"
                   "instr export instr-app-1 --format csv --from 1.5 --to 1.6 --ranks 0-3",
        .options = options,
        .min_operands = 1,
        .max_operands = 1,
    };
    instr_cli_parse(&cli, argc, argv);
    request.format = format_named(format);
    request.from = instr_cli_seconds("from", from, 0);
    request.to = instr_cli_seconds("to", to, INFINITY);
    if (request.to <= request.from)
        instr_usage_error("--to must be later than --from");
    if (ranks && !export_parse_ranks(ranks, &request.ranks))
        instr_usage_error("--ranks takes a list such as 0,4-7, not '%s'", ranks);

    struct instr_error err;
    int rc = export_trace(argv[0], &request, &err);
    instr_vec_free(&request.ranks);
    if (rc < 0)
        return instr_error_print(&err);
    if (request.output && strcmp(request.output, "-") != 0 && request.format == &export_perfetto)
        instr_say("wrote %s; open it at ui.perfetto.dev", request.output);
    return INSTR_EXIT_DONE;
}

const struct instr_command instr_export_command = {
    .name = "export",
    .summary = "Stream a trace for Perfetto, spreadsheets or flame graphs.",
    .run = run,
};
