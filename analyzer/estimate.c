#include "analyzer/estimate.h"

#include "analyzer/part.h"

#include <math.h>

static int compare_begins(const void *left, const void *right)
{
    return INSTR_COMPARE(((const struct span *)left)->begin, ((const struct span *)right)->begin);
}

static void unite_spans(span_list *spans)
{
    instr_vec_sort(spans, compare_begins);
    size_t kept = 0;
    instr_vec_each (span, spans) {
        if (kept > 0 && span->begin <= spans->items[kept - 1].end)
            spans->items[kept - 1].end = ticks_max(spans->items[kept - 1].end, span->end);
        else
            spans->items[kept++] = *span;
    }
    spans->count = kept;
}

span_list windows_in_common(const struct analysis *analysis)
{
    span_list gaps = {0}, windows = {0};
    each_held_location (i, analysis) {
        const struct location *location = &analysis->locations[i];
        instr_vec_each (gap, &location->gaps)
            instr_vec_push(
                &gaps, {location->calls.items[*gap].enter, location->calls.items[*gap].leave, 0});
    }
    unite_spans(&gaps);
    exchange_join(analysis->share.exchange, &gaps);
    unite_spans(&gaps);
    instr_ticks from = analysis->begin;
    instr_vec_each (gap, &gaps) {
        if (gap->begin > from)
            instr_vec_push(&windows, {from, gap->begin,
                                      from > analysis->work_begin && from > analysis->begin &&
                                          gap->begin < analysis->work_end});
        from = ticks_max(from, gap->end);
    }
    if (from < analysis->end)
        instr_vec_push(&windows, {from, analysis->end, 0});
    instr_vec_free(&gaps);
    return windows;
}

/* A gap that reaches beyond a chosen span is no part of it. */
static void add_gaps(const span_list *windows, struct span bounds, double *hidden, double *left_out)
{
    for (size_t i = 1; i < windows->count; i++) {
        instr_ticks from = windows->items[i - 1].end, to = windows->items[i].begin;
        *(from >= bounds.begin && to <= bounds.end ? hidden : left_out) +=
            (double)span_overlap(bounds, from, to);
    }
}

static void keep_blinder(void *item, const void *later)
{
    struct windows_seen *one = item;
    const struct windows_seen *other = later;
    if (other->hidden + other->left_out > one->hidden + one->left_out)
        *one = *other;
}

static void weigh_process(struct analysis *analysis, struct process *process,
                          const span_list *windows)
{
    span_list bounds = process->counted;
    if (!analysis->part.is_timed)
        instr_vec_push(&bounds, {0, UINT64_MAX, 1});
    process->counted = (span_list){0};
    double hidden = 0, left_out = 0, seen[2] = {0, 0};
    size_t fair_count = 0;
    instr_vec_each (chosen, &bounds) {
        add_gaps(windows, *chosen, &hidden, &left_out);
        instr_vec_each (window, windows) {
            struct span common = {ticks_max(window->begin, chosen->begin),
                                  ticks_min(window->end, chosen->end), window->weight};
            if (common.begin >= common.end)
                continue;
            instr_vec_push(&process->counted, common);
            seen[window->weight > 0] += (double)(common.end - common.begin);
            fair_count += window->weight > 0;
        }
    }
    instr_vec_each (span, &process->counted)
        span->weight = 1 + (fair_count ? span->weight * hidden / seen[true] : hidden / seen[false]);
    keep_blinder(&analysis->windows,
                 &(struct windows_seen){fair_count, seen[false] + seen[true], hidden, left_out});
    instr_vec_free(&bounds);
}

static double *inclusive_times(const struct paths *paths)
{
    double *ticks = instr_alloc(paths->count, sizeof *ticks);
    for (size_t i = paths->count; i-- > PATH_ROOT + 1;) {
        ticks[i] += (double)paths->items[i].time;
        ticks[paths->items[i].parent] += ticks[i];
    }
    return ticks;
}

/* A worker is in a team from its fork to its join, which only the master's events show. So it gets
 * what it lacks of the master's time there. `on_master` is scratch space, by path of the tree. */
static void add_team_overheads(const struct analysis *analysis, struct location *worker,
                               uint32_t *on_master)
{
    const struct paths *master = analysis->paths[worker->paths.master];
    for (uint32_t i = PATH_ROOT; i < master->count; i++)
        on_master[master->items[i].global] = i;
    double *masters = inclusive_times(master), *own = inclusive_times(&worker->paths);
    for (uint32_t i = PATH_ROOT + 1; i < worker->paths.count; i++) {
        struct path *path = &worker->paths.items[i];
        uint32_t same = on_master[path->global];
        if (traits_of(analysis, worker, i)->kind != REGION_PARALLEL || same >= master->count ||
            master->items[same].global != path->global || master->items[same].visits == 0 ||
            analysis->tree.items[worker->paths.items[path->parent].global].in_parallel)
            continue;
        double share = fmin(1, (double)path->visits / (double)master->items[same].visits);
        double missing = floor(fmax(0, share * masters[same] - own[i]));
        double fork = location_value(worker, METRIC_OMP_FORK, i),
               join = location_value(worker, METRIC_OMP_MANAGEMENT, i);
        double forking = round(fork + join > 0 ? missing * fork / (fork + join) : missing);
        path->time += (instr_ticks)missing;
        path->folded_work += (instr_ticks)missing;
        location_add(worker, METRIC_OMP_FORK, i, forking);
        location_add(worker, METRIC_OMP_MANAGEMENT, i, missing - forking);
    }
    free(own);
    free(masters);
}

static void estimate_team_overheads(const struct analysis *analysis)
{
    uint32_t *on_master = instr_alloc(analysis->tree.count, sizeof *on_master);
    each_held_location (i, analysis)
        if (analysis_estimates(analysis) && analysis->locations[i].paths.master != NONE)
            add_team_overheads(analysis, &analysis->locations[i], on_master);
    free(on_master);
}

void windows_weigh(struct analysis *analysis)
{
    span_list windows = windows_in_common(analysis);
    each_held_process (i, analysis)
        weigh_process(analysis, &analysis->processes[i], &windows);
    exchange_combine(analysis->share.exchange, &analysis->windows, 1, sizeof analysis->windows,
                     keep_blinder);
    analysis->part.has_spans = true;
    estimate_team_overheads(analysis);
    instr_vec_free(&windows);
}

/* The calls of one path whose waiting is known: their lengths t, and their waits w. */
struct sample {
    double count, t, w, tt, tw, ww;
    uint16_t metric; /* of a wait among them */
};

static struct sample *take_samples(const struct analysis *analysis, uint32_t index)
{
    const struct location *location = &analysis->locations[index];
    struct sample *samples = instr_alloc(location->paths.count, sizeof *samples);
    const struct wait *wait = location->waits.items, *end = instr_vec_end(&location->waits);
    for (uint32_t i = 1; i < location->calls.count; i++) {
        const struct call *call = &location->calls.items[i];
        while (wait != end && wait->call < i)
            wait++;
        if (call->is_censored || call->is_cut || call->is_gap ||
            2 * part_chosen_share(analysis, index, call->enter, call->leave) < 1)
            continue;
        struct sample *sample = &samples[call->path];
        bool waits =
            wait != end && wait->call == i && instr_catalog[wait->metric].kind == METRIC_IS_WAIT;
        double t = (double)(call->leave - call->enter),
               w = waits ? fmin(t, (double)wait->ticks) : 0;
        *sample = (struct sample){sample->count + 1,
                                  sample->t + t,
                                  sample->w + w,
                                  sample->tt + t * t,
                                  sample->tw + t * w,
                                  sample->ww + w * w,
                                  waits ? wait->metric : sample->metric};
    }
    return samples;
}

/* The regression estimator: the calls that were not seen wait as those that were, and of the time
 * by which they differ from those, the share `slope` is waiting. A call that `is_quick` has nothing
 * to transfer, so if some took far longer than any that was seen, they waited. */
static double regress(const struct sample *seen, double calls, double time, bool is_quick,
                      struct estimate *estimate)
{
    double n = seen->count, rest = fmax(0, calls - n), rest_time = fmax(0, time - seen->t);
    if (n < FEWEST_SEEN_CALLS && is_quick) {
        double transfer = fmin(rest_time, n > 0 ? rest * (seen->t - seen->w) / n : 0);
        estimate->doubt = fmin(rest_time, transfer + 0.1 * rest_time);
        return seen->w + rest_time - transfer;
    }
    if (n < FEWEST_SEEN_CALLS) {
        double share = seen->t > 0 ? seen->w / seen->t : 0;
        estimate->doubt = fmax(share, 1 - share) * rest_time;
        estimate->is_unseen = true;
        return seen->w + share * fmin(rest_time, 2 * rest * seen->t / fmax(1, n));
    }
    double xx = seen->tt - seen->t * seen->t / n, xy = seen->tw - seen->t * seen->w / n,
           yy = seen->ww - seen->w * seen->w / n;
    double fitted = fmin(1, fmax(0, xx > 0 ? xy / xx : seen->w / fmax(1, seen->t)));
    double variance = fmax(0, yy - 2 * fitted * xy + fitted * fitted * xx) / (n - 2);
    double surplus = rest_time - rest * seen->t / n;
    double slope = is_quick && surplus > 0 ? 1 : fitted;
    double error =
        sqrt(variance * (rest * rest / n + rest + (xx > 0 ? surplus * surplus / xx : 0)));
    /* Calls in one window are alike, and what no window saw may be of another kind. */
    estimate->doubt =
        fmin(rest_time, 2 * error + fabs(surplus) * fmax(0.1, fmin(fitted, 1 - fitted)));
    return seen->w + fmin(rest_time, fmax(0, rest * seen->w / n + slope * surplus));
}

/* How a call waits if it has next to nothing to transfer; else METRIC_NONE. */
static enum instr_metric quick_wait(const struct analysis *analysis,
                                    const struct location *location, uint32_t id,
                                    const struct sample *seen)
{
    enum { FEW_BYTES = 4096 }; /* to each process */
    static const enum instr_metric moved[] = {METRIC_BYTES_SENT, METRIC_BYTES_RECEIVED,
                                              METRIC_BYTES_OUT, METRIC_BYTES_IN};
    const struct path *path = &location->paths.items[id];
    const struct region_traits *traits = traits_of(analysis, location, id);
    double bytes = 0;
    for (size_t i = 0; i < INSTR_COUNT(moved); i++)
        bytes += location_value(location, moved[i], id) / (i < 2 ? 1 : analysis->master_count);
    if (bytes > FEW_BYTES * (double)path->visits || traits->polls)
        return METRIC_NONE;
    if (traits->kind == REGION_OMP_BARRIER)
        return wait_metric(MEETING_TEAM_BARRIER, traits->waits_as);
    if (traits->time_class == METRIC_MPI_SYNC_COLLECTIVE)
        return wait_metric(MEETING_BARRIER, traits->waits_as);
    if (traits->time_class == METRIC_MPI_COLLECTIVE &&
        region_of(analysis->trace, path->region)->role == INSTR_ROLE_COLL_ALL2ALL)
        return wait_metric(MEETING_NXN, traits->waits_as);
    return bytes > 0 && seen->w > 0 ? seen->metric : METRIC_NONE;
}

static double sum_of_kind(const struct location *location, uint32_t path, bool of_waits)
{
    double ticks = 0;
    for (enum instr_metric metric = METRIC_EXECUTION;
         instr_catalog_within(metric, METRIC_EXECUTION); metric++)
        if ((instr_catalog[metric].kind == METRIC_IS_WAIT) == of_waits)
            ticks += location_value(location, metric, path);
    return ticks;
}

static void scale_kind(struct location *location, uint32_t path, bool of_waits, double factor)
{
    for (enum instr_metric metric = METRIC_EXECUTION;
         instr_catalog_within(metric, METRIC_EXECUTION); metric++)
        if ((instr_catalog[metric].kind == METRIC_IS_WAIT) == of_waits &&
            location->paths.columns[metric])
            location->paths.columns[metric][path] =
                floor(factor * location->paths.columns[metric][path]);
}

static void estimate_path(struct location *location, uint32_t id, const struct sample *seen,
                          enum instr_metric quick, bool polls)
{
    struct estimate *estimate = &location->estimates.items[id];
    double time = (double)location->paths.items[id].time, weighed = sum_of_kind(location, id, true);
    if (id == location->facts.stand.path) /* that call never ended, and is explained otherwise */
        time = fmax(0, time - (double)location->facts.stand.duration);
    /* Failed polls in a row are one call, so there is no count to go by. */
    double calls =
        polls ? seen->count * time / fmax(1, seen->t) : (double)location->paths.items[id].visits;
    double waited = fmin(time, regress(seen, calls, time, quick != METRIC_NONE, estimate));
    if (polls)
        location_add(location, METRIC_POLLING, id,
                     fmax(weighed - waited, -location_value(location, METRIC_POLLING, id)));
    estimate->seen = seen->count;
    estimate->weighed = weighed;
    estimate->waited = waited;
    if (weighed > 0)
        scale_kind(location, id, true, estimate->factor = waited / weighed);
    else if (waited > 0)
        location_add(location, seen->w > 0 ? seen->metric : quick, id, floor(waited));
    double others = sum_of_kind(location, id, false);
    double rest = (double)location->paths.items[id].time - waited;
    if (others > rest)
        scale_kind(location, id, false, rest / others);
}

void estimate_waits(const struct analysis *analysis, uint32_t index)
{
    struct location *location = &analysis->locations[index];
    struct sample *samples = take_samples(analysis, index);
    instr_vec_resize(&location->estimates, location->paths.count);
    for (uint32_t id = 0; id < location->paths.count; id++) {
        const struct region_traits *traits = traits_of(analysis, location, id);
        location->estimates.items[id].factor = 1;
        if (id > PATH_ROOT && path_can_wait(traits->time_class) &&
            location->paths.items[id].time > 0)
            estimate_path(location, id, &samples[id],
                          quick_wait(analysis, location, id, &samples[id]), traits->polls);
    }
    free(samples);
}
