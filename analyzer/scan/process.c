/* Scans the locations of one process, each as far as the threads that created it allow. */
#include "analyzer/scan/scanner.h"

#include "analyzer/scan/forecast.h"

static void free_scanner(struct scanner *scanner)
{
    instr_stack_free(&scanner->stack);
    paths_trim(&scanner->location->paths);
    instr_vec_free(&scanner->pending);
    instr_map_free(&scanner->requests);
    instr_map_free(&scanner->io_requests);
    instr_map_free(&scanner->drained_sends);
    instr_map_free(&scanner->open_window_locks);
    free(scanner->readings);
    instr_map_free(&scanner->teams_begun);
    instr_map_free(&scanner->grafts);
    instr_vec_free(&scanner->memberships);
    instr_vec_free(&scanner->task_marks);
    instr_vec_free(&scanner->folded);
}

static void free_scan(struct process_scan *scan)
{
    for (uint32_t i = 0; i < scan->location_count; i++)
        free_scanner(&scan->scanners[i]);
    free(scan->scanners);
    instr_map_free(&scan->route_of_peer);
    instr_map_free(&scan->remote_group_of_comm);
    instr_vec_free(&scan->strays);
    instr_vec_each (epoch, &scan->epochs)
        instr_map_free(&epoch->last_transfer);
    instr_vec_free(&scan->epochs);
    instr_map_free(&scan->target_of_request);
    instr_map_free(&scan->series_of_comm);
    instr_map_free(&scan->origins);
    instr_map_free(&scan->team_of_number);
    instr_map_free(&scan->meeting_of_number);
    instr_vec_each (series, &scan->series) {
        instr_vec_free(&series->teams);
        instr_vec_free(&series->meetings);
    }
    instr_vec_free(&scan->series);
    instr_map_free(&scan->releases);
    instr_map_free(&scan->creations);
    instr_map_free(&scan->endings);
    instr_vec_free(&scan->takeovers);
    instr_vec_free(&scan->task_idlings);
}

/* In a sound trace some location can always go on. Otherwise the one that is earliest must. */
static bool run_round(struct process_scan *scan)
{
    bool advanced = false;
    struct scanner *earliest = NULL;
    for (uint32_t i = 0; i < scan->location_count; i++) {
        struct scanner *scanner = &scan->scanners[i];
        advanced |= scanner_run(scanner, false);
        if (scanner->state == SCANNER_BLOCKED &&
            (!earliest || scanner->blocked_at.time < earliest->blocked_at.time))
            earliest = scanner;
    }
    if (earliest && !advanced)
        scanner_run(earliest, true);
    return earliest != NULL;
}

void scan_process(struct analysis *analysis, uint32_t process, struct instr_progress *progress)
{
    const struct instr_trace_process *definition = &analysis->trace->processes[process];
    struct process_scan scan = {
        .analysis = analysis,
        .process = &analysis->processes[process],
        .index = process,
        .first_location = definition->first_location,
        .location_count = definition->location_count,
        .scanners = instr_alloc(definition->location_count, sizeof *scan.scanners),
        .progress = progress,
    };
    for (uint32_t i = 0; i < scan.location_count; i++) {
        struct scanner *scanner = &scan.scanners[i];
        scanner->scan = &scan;
        scanner->analysis = analysis;
        scanner->thread = i;
        scanner->times = 1;
        scanner->index = scan.first_location + i;
        scanner->location = &analysis->locations[scanner->index];
        scanner->collective_start.call = NONE;
    }
    while (run_round(&scan)) {
    }
    scan_adopt_strays(&scan);
    scan_order_records(&scan);
    scan_threads_finish(&scan);
    scan_tasks_finish(&scan);
    free_scan(&scan);
}

static struct programs find_programs(const struct analysis *analysis)
{
    const struct instr_trace *trace = analysis->trace;
    const char **begun = (const char **)instr_alloc(trace->process_count, sizeof *begun);
    for (uint32_t i = trace->location_count; i-- > 0;) {
        if (analysis->locations[i].facts.program < trace->string_count)
            begun[trace->locations[i].process] =
                trace->strings[analysis->locations[i].facts.program];
    }
    struct programs programs = programs_find(trace, begun);
    free((void *)begun);
    return programs;
}

struct scanning {
    struct analysis *analysis;
    struct forecast forecast;
    struct instr_progress progress;
};

static void scan_one(void *context, size_t index)
{
    struct scanning *scanning = context;
    scan_process(scanning->analysis, index, &scanning->progress);
    forecast_add(&scanning->forecast, index);
}

void scan_held(struct analysis *analysis)
{
    struct scanning scanning = {analysis, .forecast = forecast_new(analysis)};
    double events = scanning.forecast.events;
    if (exchange_rank(analysis->share.exchange) == 0)
        instr_progress_begin(&scanning.progress, "Reading events",
                             events < 0x1p63 ? (uint64_t)events : 0);
    analysis_run_processes(analysis, scan_one, &scanning);
    instr_progress_end(&scanning.progress);
    each_held_location (i, analysis) {
        analysis->locations[i].facts.call_count = analysis->locations[i].calls.count;
        if (analysis->paths[i]->master != NONE)
            analysis->locations[analysis->paths[i]->master].facts.workers++;
    }
}

void scan_unite(struct analysis *analysis)
{
    analysis->programs = find_programs(analysis);
    analysis->program = analysis->programs.job;
    analysis->tree = paths_unite(analysis->trace, analysis->paths, &analysis->programs,
                                 analysis->traits, true, analysis->share.band);
    each_held_location (i, analysis) {
        struct last_stand *stand = &analysis->locations[i].facts.stand;
        stand->global = analysis->paths[i]->items[stand->path].global;
        stand->region = analysis->paths[i]->items[stand->path].region;
    }
}
