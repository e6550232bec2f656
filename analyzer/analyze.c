/* Decides which passes an analysis takes. Steps are known only after one, so to analyse some of
 * them takes a second. */
#include "analyzer/study.h"

#include "analyzer/detect/detect.h"
#include "analyzer/estimate.h"
#include "analyzer/findings/notes.h"
#include "analyzer/findings/stages.h"
#include "analyzer/part.h"
#include "analyzer/timeline/members.h"
#include "common/json.h"
#include "result/members.h"

#include <inttypes.h>

/* Of the work. With less before and after the steps, the run's findings are theirs. */
static const double NOTABLE_REST = 0.05;

static struct analysis *read_or_free(struct analysis *analysis,
                                     const struct analyze_options *options, struct instr_error *err)
{
    if (analysis && study_read(analysis, options, err) == 0)
        return analysis;
    analysis_free(analysis);
    return NULL;
}

static struct analysis *begin(const struct instr_trace *trace,
                              const struct analyze_options *options, struct instr_error *err)
{
    return analysis_new(trace, options->jobs ? options->jobs : 1, options->exchange, err);
}

static instr_ticks time_at(const struct instr_trace *trace, instr_ticks zero, double seconds)
{
    double ticks = round(seconds * (double)trace->ticks_per_second);
    return ticks < 0x1p62 && zero + (instr_ticks)ticks >= zero ? zero + (instr_ticks)ticks
                                                               : UINT64_MAX;
}

static struct analysis *read_from(const struct instr_trace *trace, instr_ticks zero,
                                  const struct analyze_options *options, struct instr_error *err)
{
    struct analysis *analysis = begin(trace, options, err);
    for (uint32_t i = 0; analysis && i < trace->process_count; i++)
        part_choose_span(analysis, i, time_at(trace, zero, options->part.from),
                         time_at(trace, zero, options->part.to));
    return read_or_free(analysis, options, err);
}

/* Times count from the begin that the trace declares, unless its events belie that. */
static struct analysis *read_range(const struct instr_trace *trace,
                                   const struct analyze_options *options, struct instr_error *err)
{
    struct analysis *analysis = read_from(trace, trace->begin, options, err);
    if (!analysis)
        return NULL;
    instr_ticks zero = members_span(analysis).begin;
    double length = analysis_seconds(analysis, (double)ticks_between(zero, analysis->end));
    if (options->part.from >= length) {
        instr_fail(
            err, trace->anchor, 0,
            "nothing happened from %s on, since the run ends at %s; its last tenth is --from %.3g",
            instr_seconds_text(options->part.from).text, instr_seconds_text(length).text,
            0.9 * length);
    } else if (zero == trace->begin) {
        return analysis;
    }
    analysis_free(analysis);
    return options->part.from >= length ? NULL : read_from(trace, zero, options, err);
}

static int check_steps(const struct loop *loop, struct analyze_options *options, const char *anchor,
                       struct instr_error *err)
{
    if (loop->count == 0)
        return instr_fail(
            err, anchor, 0,
            options->step_region
                ? "the region of --steps does not repeat; --from and --to choose a part by time"
                : "no main loop was found; --steps=REGION says what a step is, and --from and --to "
                  "choose a part by time");
    if (options->part.last_step > loop->count)
        return instr_fail(err, anchor, 0,
                          "there is no step %" PRIu64 "; the last is --step %" PRIu64,
                          options->part.last_step, loop->count);
    if (!loop_narrow(loop, &options->part.first_step, &options->part.last_step))
        return instr_fail(err, anchor, 0,
                          "that lies between two windows, where the trace has only sums; the "
                          "nearest is --step %" PRIu64 "-%" PRIu64,
                          options->part.first_step, options->part.last_step);
    return 0;
}

/* Frees `analysis` first, so that two passes need no more memory than one. */
static struct analysis *read_steps(struct analysis *analysis, const struct loop *loop,
                                   uint64_t first, uint64_t last,
                                   const struct analyze_options *options, struct instr_error *err)
{
    struct analysis *next = begin(analysis->trace, options, err);
    if (next)
        loop_choose(loop, analysis, first, last, next);
    analysis_free(analysis);
    return read_or_free(next, options, err);
}

static struct part_request asked_window(const struct instr_trace *trace)
{
    static const char name[] = "INSTR_WINDOW=";
    const char *all = instr_trace_metadata(trace, INSTR_META_SETTINGS),
               *setting = all ? strstr(all, name) : NULL;
    char *text = setting
                     ? instr_strndup(setting + strlen(name), strcspn(setting + strlen(name), " "))
                     : NULL;
    struct part_request window = {0};
    if (text)
        instr_parse_stretch(text, &window.from, &window.to);
    free(text);
    return window;
}

/* With INSTR_WINDOW, the user has said which part matters. Frees `whole`, or returns it. */
static struct analysis *read_window(struct analysis *whole, struct analyze_options *options,
                                    struct instr_error *err)
{
    const struct instr_trace *trace = whole->trace;
    span_list windows = windows_in_common(whole);
    struct span best = {0};
    instr_vec_each (window, &windows)
        if (window->end < whole->end && window->end > whole->work_begin &&
            (window->weight > best.weight || (window->weight == best.weight &&
                                              window->end - window->begin > best.end - best.begin)))
            best = *window;
    /* One that reaches the end of the run has no gap after it. */
    if (best.end == 0 && windows.count > 0 &&
        analysis_seconds(whole, (double)ticks_between(trace->begin, whole->work_end)) >
            asked_window(trace).from)
        best = instr_vec_last(&windows);
    instr_vec_free(&windows);
    options->part.from = analysis_seconds(whole, (double)ticks_between(trace->begin, best.begin));
    options->part.to = analysis_seconds(whole, (double)ticks_between(trace->begin, best.end));
    if (options->part.to == 0)
        return whole;
    analysis_free(whole);
    return read_from(trace, trace->begin, options, err);
}

static struct analysis *read_part(const struct instr_trace *trace, struct analyze_options *options,
                                  struct loop *loop, struct instr_error *err)
{
    bool is_all = options->part.from == 0 && isinf(options->part.to);
    options->part.to = is_all ? 0 : options->part.to;
    if (options->part.to > 0)
        return read_range(trace, options, err);
    struct analysis *analysis = read_or_free(begin(trace, options, err), options, err);
    if (analysis && analysis->has_gaps && !is_all && !options->part.first_step &&
        !options->is_quick &&
        strcmp(instr_trace_metadata(trace, INSTR_META_WINDOWS), "chosen") == 0)
        return read_window(analysis, options, err);
    if (!analysis || !options->part.first_step)
        return analysis;
    detect_waits(analysis);
    *loop = loop_find(analysis, options->step_region, UINT64_MAX);
    if (check_steps(loop, options, trace->anchor, err) == 0)
        return read_steps(analysis, loop, options->part.first_step, options->part.last_step,
                          options, err);
    analysis_free(analysis);
    return NULL;
}

static json_t *part_json(const struct part_request *part)
{
    struct instr_text text = {0};
    json_t *object = json_object();
    if (part->phase) {
        instr_json_set_text(object, "phase", part->phase);
        instr_text_printf(&text, "%s%s", part->phase, part->to > 0 || part->first_step ? ", " : "");
    }
    if (part->first_step) {
        instr_json_set_integer(object, "first_step", part->first_step);
        instr_json_set_integer(object, "last_step", part->last_step);
        if (part->first_step == part->last_step)
            instr_text_printf(&text, "step %" PRIu64, part->first_step);
        else
            instr_text_printf(&text, "steps %" PRIu64 " to %" PRIu64, part->first_step,
                              part->last_step);
    }
    if (part->to > 0) {
        instr_json_set_number(object, "from", part->from);
        instr_json_set_number(object, "to", isinf(part->to) ? NAN : part->to);
        instr_text_printf(&text, "%s to %s",
                          part->from > 0 ? instr_seconds_text(part->from).text : "the start",
                          isinf(part->to) ? "the end" : instr_seconds_text(part->to).text);
    }
    instr_json_set_text(object, "text", text.data);
    instr_text_free(&text);
    return object;
}

/* `part` is what came of `asked`. */
static void note_difference(const struct instr_trace *trace, const struct part_request *asked,
                            const struct part_request *part, json_t *report)
{
    struct notes notes = {.list = json_object_get(report, "notes")};
    if (part->first_step != asked->first_step || part->last_step != asked->last_step)
        notes_add(&notes, false,
                  "The steps at the ends of the range lie between windows, and are left out.");
    struct part_request window = asked_window(trace);
    double length = instr_json_number_at(json_object_get(report, "summary"), "wall_time");
    if (asked->to > 0 || asked->first_step || window.to == 0)
        return;
    if (part->to == 0 && length < window.from)
        notes_add(&notes, true, "The run ended before INSTR_WINDOW began, so this is all of it.");
    else if (part->to > 0 && part->to - part->from < 0.9 * (window.to - window.from))
        notes_add(&notes, true,
                  "That is less than INSTR_WINDOW asked for, since the run ended or INSTR_BUDGET "
                  "was used up.");
}

static bool needs_second_pass(const struct analysis *analysis, const struct loop *loop,
                              const struct analyze_options *options, const json_t *report)
{
    /* A parallel program on one thread loses nothing, but a scaling study starts from it. */
    bool matters = analysis->thread_count > 1 || json_object_get(report, "files") ||
                   analysis->locations[0].facts.call_count > 2 + loop->count;
    return !analysis->part.is_chosen && !options->is_quick && matters && loop->count > 0 &&
           loop_ticks_outside(loop, analysis) > NOTABLE_REST * analysis_work(analysis);
}

/* Frees `analysis`. */
static int lead_with_steps(struct analysis *analysis, const struct loop *loop,
                           const struct analyze_options *options, struct cube *cube, json_t *report,
                           struct instr_error *err)
{
    call_tree tree = analysis->tree;
    analysis->tree = (call_tree){0};
    struct analyze_options alone = {.jobs = options->jobs,
                                    .allow_damage = options->allow_damage,
                                    .keep_clocks = options->keep_clocks,
                                    .exchange = options->exchange};
    analysis = read_steps(analysis, loop, 1, loop->count, &alone, err);
    int rc = analysis ? 0 : -1;
    if (analysis) {
        analysis->part.whose = "the steps'";
        double *seconds;
        json_t *of_steps = study_findings(analysis, loop, &seconds);
        members_store(cube, CUBE_MEMBER_STEPS, stages_member(&tree, seconds, &analysis->tree));
        free(seconds);
        stages_merge(report, &tree, of_steps, &analysis->tree);
        json_decref(of_steps);
    }
    instr_vec_free(&tree);
    analysis_free(analysis);
    return rc;
}

static int suggest_window(const struct analysis *analysis, struct instr_error *err)
{
    span_list windows = windows_in_common(analysis);
    instr_ticks wanted = analysis->part.extent.begin, zero = members_span(analysis).begin;
    size_t next = spans_after(&windows, wanted);
    if (next == windows.count || (next > 0 && wanted - windows.items[next - 1].end <
                                                  ticks_between(wanted, windows.items[next].begin)))
        next--;
    instr_fail(err, analysis->trace->anchor, 0,
               "that part lies between two windows, where the trace has only sums; the nearest "
               "window is --from %.9g --to %.9g",
               analysis_seconds(analysis, (double)ticks_between(zero, windows.items[next].begin)),
               analysis_seconds(analysis, (double)ticks_between(zero, windows.items[next].end)));
    instr_vec_free(&windows);
    return -1;
}

static int check_part(const struct analysis *analysis, const struct part_request *part,
                      struct instr_error *err)
{
    if (!analysis->part.is_chosen || analysis->part.ticks > 0)
        return 0;
    if (analysis->windows.left_out > 0 && analysis->windows.seen == 0)
        return suggest_window(analysis, err);
    return instr_fail(err, analysis->trace->anchor, 0,
                      part->phase ? "'%s' took no time in that part of the run"
                                  : "%snothing was traced in that part of the run",
                      part->phase ? part->phase : "");
}

struct cube *analyze(const struct instr_trace *trace, const struct analyze_options *options,
                     json_t **report, struct instr_error *err)
{
    json_object_seed(0); /* before threads use Jansson */
    struct analyze_options own = *options;
    struct loop loop = {0};
    struct analysis *analysis = read_part(trace, &own, &loop, err);
    json_t *findings = NULL;
    struct cube *cube = NULL;
    int rc = analysis ? check_part(analysis, &own.part, err) : -1;
    if (rc == 0) {
        cube = study_all(analysis, &own, &loop, &findings);
        if (analysis->part.is_chosen)
            json_object_set_new(findings, "part", part_json(&own.part));
        note_difference(trace, &options->part, &own.part, findings);
    }
    if (rc == 0 && needs_second_pass(analysis, &loop, &own, findings))
        rc = lead_with_steps(analysis, &loop, &own, cube, findings, err);
    else
        analysis_free(analysis);
    loop_free(&loop);
    if (rc < 0) {
        json_decref(findings);
        cube_free(cube);
        return NULL;
    }
    if (report)
        *report = json_incref(findings);
    members_store(cube, CUBE_MEMBER_FINDINGS, findings);
    return cube;
}
