/* Notes on the threads and waits that a trace does not show. */
#include "analyzer/findings/notes.h"

#include "analyzer/findings/words.h"
#include "analyzer/part.h"
#include "common/terminal.h"
#include "trace/format/unseen.h"

#include <fnmatch.h>

/* Shares of the run: from the first on there is a note, and the second may hide a finding. */
static const double NOTABLE = 0.01, BLINDING = 0.05;

/* Calls that are shorter on average had nothing to wait for, such as a send to MPI_PROC_NULL. */
static const double EMPTY_CALL_SECONDS = 5e-6;

/* The time between two polls. Up to the first, the scan counts it with the polls. */
static const double TIGHT_LOOP_SECONDS = 1e-6, LONGEST_NAP_SECONDS = 20e-3;

enum { MOST_NAMED = 3, MANY_POLLS = 20 };

static void add_measurements_notes(struct notes *notes, const struct instr_trace *trace)
{
    for (uint32_t i = 0; i < trace->note_count; i++) {
        bool is_blind = instr_starts_with(trace->notes[i], INSTR_UNSEEN);
        notes_add(notes, is_blind, "%s", trace->notes[i]);
        notes->is_blind |= is_blind;
    }
}

static double longest_flushing(const struct result *result)
{
    double *ticks = instr_alloc(result->cube->location_count, sizeof *ticks), most = 0;
    cube_location_totals(result->cube, result->ids[METRIC_OVERHEAD], CUBE_NONE, true, ticks);
    for (uint32_t i = 0; i < result->cube->location_count; i++)
        most = fmax(most, ticks[i]);
    free(ticks);
    exchange_max_real(result->band.exchange, &most, 1);
    return most;
}

/* Other tools flush rarely and for long, one thread after the other, and each holds up the rest.
 * Ours are short, and part of the measurement's estimated cost. */
static void add_flushes(struct notes *notes, const struct result *result)
{
    const struct analysis *analysis = result->analysis;
    double ticks = result_total(result, METRIC_OVERHEAD), count = 0;
    if (ticks <= 0)
        return;
    bool is_ours = analysis->trace->version > 0;
    bool is_blind = (is_ours ? longest_flushing(result) : ticks) >= BLINDING * work_ticks(analysis);
    if (is_ours && !is_blind)
        return;
    double *visits = result_by_path(result, METRIC_VISITS, false);
    for (uint32_t i = 0; i < analysis->tree.count; i++)
        count += analysis->tree.items[i].time_class == METRIC_OVERHEAD ? visits[i] : 0;
    free(visits);
    notes_add(
        notes, is_blind,
        "The measurement flushed a buffer %s time%s during the run, for %s in all. Whoever "
        "needed a flushing thread waited meanwhile, which distorts waits and their causes. %s",
        instr_count_text(count).text, count == 1 ? "" : "s",
        instr_seconds_text(analysis_seconds(analysis, ticks)).text,
        is_ours ? "Record fewer events, or put INSTR_DIR on a faster disk."
                : "With Score-P, raise SCOREP_TOTAL_MEMORY or use a filter.");
    notes->is_blind |= is_blind;
}

/* Ours defines a thread with its first event, and says by itself which processes are missing. */
static void add_silent_threads(struct notes *notes, const struct analysis *analysis)
{
    if (analysis->trace->version > 0 || notes->is_partial)
        return;
    bool *is_silent = instr_alloc(analysis->trace->location_count, sizeof *is_silent), any = false;
    for (uint32_t i = 0; i < analysis->trace->location_count; i++)
        any |= is_silent[i] = is_thread(analysis, i) && analysis->locations[i].facts.events == 0;
    if (any) {
        struct instr_text who = {0};
        words_add_subject(&who, analysis, is_silent);
        notes_add(notes, true, "The trace defines %s, but has no event from there.", who.data);
        notes->is_blind = true;
        instr_text_free(&who);
    }
    free(is_silent);
}

static bool is_named(const char *name, const char *pattern)
{
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static bool is_communication(const struct call_path *path)
{
    return path->time_class == METRIC_MPI_P2P || path->time_class == METRIC_MPI_COLLECTIVE ||
           path->time_class == METRIC_MPI_SYNC_COLLECTIVE;
}

static bool can_wait(const struct analysis *analysis, uint32_t path)
{
    if (!is_communication(&analysis->tree.items[path]))
        return false;
    const char *name = analysis_path_name(analysis, path);
    return is_named(name, "MPI_I?(m)probe") ||
           !is_named(name, "MPI?(X)_@(I*|*_init|Bsend|Start*|Pready*)?(_c)");
}

/* The time in calls that can wait, but hold no record that ties them to a partner. */
struct untied {
    double *by_region; /* over all threads */
    double most;       /* on one thread */
    uint32_t location; /* that thread */
    uint32_t unlisted; /* the path of a non-blocking collective that was started without a record */
};

static void add_untied_of_later(void *item, const void *later)
{
    struct untied *all = item;
    const struct untied *more = later;
    all->location = more->most > all->most ? more->location : all->location;
    all->most = fmax(all->most, more->most);
    all->unlisted = more->unlisted != NONE ? more->unlisted : all->unlisted;
}

/* A visit with a record is a call, and one without lies in the slices between the calls. */
static struct untied untied_on(const struct analysis *analysis, uint32_t index, const bool *waits,
                               struct exact *by_region)
{
    const struct paths *paths = analysis->paths[index];
    struct untied untied = {.location = index, .unlisted = NONE};
    double *ticks = instr_alloc(paths->count, sizeof *ticks);
    part_add_slices(analysis, index, ticks);
    for (uint32_t k = PATH_ROOT + 1; k < paths->count; k++) {
        uint32_t global = paths->items[k].global;
        const struct call_path *path = &analysis->tree.items[global];
        double least = EMPTY_CALL_SECONDS * (double)paths->items[k].visits;
        if (waits[global] && (analysis->traits[path->region].polls ||
                              analysis_seconds(analysis, ticks[k]) > least)) {
            exact_add(&by_region[path->region], exact_of(ticks[k]), 1);
            untied.most += ticks[k];
        } else if (!waits[global] && ticks[k] > 0 && is_communication(path) &&
                   path->time_class != METRIC_MPI_P2P) {
            untied.unlisted = global;
        }
    }
    free(ticks);
    return untied;
}

static struct untied find_untied(const struct analysis *analysis)
{
    size_t regions = (size_t)analysis->trace->region_count + 1;
    struct exact *sums = instr_alloc(regions, sizeof *sums);
    bool *waits = instr_alloc(analysis->tree.count, sizeof *waits);
    for (uint32_t i = 0; i < analysis->tree.count; i++)
        waits[i] = can_wait(analysis, i);
    struct untied untied = {.unlisted = NONE};
    each_held_location (i, analysis) {
        struct untied own = untied_on(analysis, i, waits, sums);
        add_untied_of_later(&untied, &own);
    }
    exchange_combine(analysis->share.exchange, &untied, 1, sizeof untied, add_untied_of_later);
    exchange_sum_exact(analysis->share.exchange, sums, regions);
    untied.by_region = instr_alloc(regions, sizeof *untied.by_region);
    for (size_t i = 0; i < regions; i++)
        untied.by_region[i] = exact_value(sums[i]);
    free(waits);
    free(sums);
    return untied;
}

/* Appends the calls with the most time, and clears theirs. Returns whether one completes requests.
 */
static bool add_largest(struct instr_text *text, const struct analysis *analysis, double *by_region)
{
    bool completes = false;
    double largest = 0;
    for (int named = 0; named < MOST_NAMED; named++) {
        uint32_t best = 0;
        for (uint32_t i = 1; i < analysis->trace->region_count; i++)
            best = by_region[i] > by_region[best] ? i : best;
        largest = fmax(largest, by_region[best]);
        if (10 * by_region[best] < largest)
            break;
        instr_text_printf(text, "%s%s", named ? ", " : "", analysis->labels[best]);
        completes |= is_named(analysis->labels[best], "MPI_@(Wait|Test)*");
        by_region[best] = 0;
    }
    return completes;
}

static void add_untied(struct notes *notes, const struct result *result)
{
    const struct analysis *analysis = result->analysis;
    if (result->ids[METRIC_MPI] == CUBE_NONE)
        return;
    struct untied untied = find_untied(analysis);
    double share = fmin(1, untied.most / work_ticks(analysis));
    if (share >= NOTABLE) {
        struct instr_text text = {0};
        instr_text_add(&text, "The trace does not say for whom these calls waited: ");
        bool completes = add_largest(&text, analysis, untied.by_region);
        instr_text_add(&text, ". They took up to ");
        words_add_percent(&text, share);
        instr_text_printf(&text,
                          " of the run, on rank %u. That time counts as transfer, but may be "
                          "waiting, whose cause cannot be found.",
                          rank_of(analysis, untied.location));
        if (completes && untied.unlisted != NONE)
            instr_text_printf(&text, " Non-blocking collectives such as %s have no records.",
                              analysis_path_label(analysis, untied.unlisted));
        notes_add(notes, share >= BLINDING, "%s", text.data);
        notes->is_blind |= share >= BLINDING;
        instr_text_free(&text);
    }
    free(untied.by_region);
}

static void add_unrecorded_mpi(struct notes *notes, const struct instr_trace *trace)
{
    const char *launcher = trace->processes[0].placement.launcher;
    if (trace->mpi_size > 0 || !launcher || !*launcher || strcmp(launcher, "slurm") == 0)
        return;
    notes_add(notes, true,
              INSTR_UNSEEN
              "MPI, although MPI's launcher started this process. If it is one rank of "
              "a job, its communication and waiting count as computation.");
    notes->is_blind = true;
}

/* The most time that a function around some polls has of its own, if it is little for each poll. */
static double between_polls(const struct analysis *analysis, const struct location *location,
                            uint32_t *loop)
{
    double most = 0;
    const struct path *paths = location->paths.items;
    for (uint32_t k = PATH_ROOT + 1; k < location->paths.count; k++) {
        if (!traits_of(analysis, location, k)->polls || paths[k].visits < MANY_POLLS)
            continue;
        for (uint32_t outer = k; outer != PATH_ROOT;) {
            double own = (double)paths[outer = paths[outer].parent].time;
            double each = analysis_seconds(analysis, own) / (double)paths[k].visits;
            if (own > most && each > TIGHT_LOOP_SECONDS && each < LONGEST_NAP_SECONDS) {
                most = own;
                *loop = paths[outer].global;
            }
        }
    }
    return most;
}

/* Work between polls overlaps a wait, and sleep is a part of it. The events cannot tell which it
 * was, but the thread's processor time suggests it. */
static void add_sleepy_polling(struct notes *notes, const struct analysis *analysis)
{
    double most = 0;
    uint32_t place = NONE, location = NONE;
    exchange_in_turn (analysis->share.exchange, EXCHANGE_ONE(most), EXCHANGE_ONE(place),
                      EXCHANGE_ONE(location))
        each_held_location (i, analysis) {
            const struct instr_core_use *use = &analysis->trace->locations[i].cores;
            uint64_t awake = use->running + (use->waiting == INSTR_UNKNOWN_WAIT ? 0 : use->waiting);
            double slept = 1e-9 * (double)ticks_between(awake, use->observed) *
                           (double)analysis->trace->ticks_per_second;
            uint32_t loop = NONE;
            double ticks = fmin(slept, between_polls(analysis, &analysis->locations[i], &loop));
            if (ticks > most) {
                most = ticks;
                place = loop;
                location = i;
            }
        }
    if (most < BLINDING * work_ticks(analysis))
        return;
    struct instr_text text = {0};
    words_add_place(&text, analysis, place, true);
    instr_text_add(&text, " seems to sleep between its polls, for up to ");
    words_add_percent(&text, fmin(1, most / work_ticks(analysis)));
    notes_add(
        notes, true,
        "%s of the run, on rank %u. That time counts as computation, but is probably waiting. "
        "To learn its cause, wait in a blocking call such as MPI_Wait.",
        text.data, rank_of(analysis, location));
    notes->is_blind = true;
    instr_text_free(&text);
}

static void add_crowding(struct notes *notes, const struct analysis *analysis)
{
    const double CROWDED = 0.25;
    for (uint32_t i = 0; analysis->part.is_chosen && i < analysis->trace->location_count; i++) {
        const struct instr_core_use *use = &analysis->trace->locations[i].cores;
        if (use->waiting != INSTR_UNKNOWN_WAIT &&
            (double)use->waiting > CROWDED * (double)use->observed) {
            notes_add(notes, false,
                      "Threads waited for a core in this run. The kernel does not say when, so "
                      "only an analysis of the whole run tells what that has cost.");
            return;
        }
    }
}

void notes_add_blind_spots(struct notes *notes, const struct result *result)
{
    add_measurements_notes(notes, result->analysis->trace);
    add_silent_threads(notes, result->analysis);
    add_unrecorded_mpi(notes, result->analysis->trace);
    add_sleepy_polling(notes, result->analysis);
    add_crowding(notes, result->analysis);
    add_flushes(notes, result);
    if (!notes->is_partial) /* where the calls that never returned lack their records */
        add_untied(notes, result);
}
