/* Where a thread's steps begin, given the call that marks them.
 *
 * A step begins some calls before that, and within the work before those. What belongs to it shows
 * at the first step, which has the HEAD of a step before its first call but no other's TAIL. */
#include "analyzer/loop/marks.h"

#include <math.h>

typedef INSTR_VEC(struct occurrence) occurrences;

/* What the loop does in one of the location's paths. */
struct habit {
    bool recurs, is_head;
    double usual, most; /* ticks in the work before a step's first call */
    double sum;
};

struct bounder {
    const struct location *location;
    occurrences starts; /* of steps; their ordinals count steps */
    struct habit *habits;
    uint64_t count;
};

/* Returns whether the location makes the calls as often as `beat` says. */
static bool find_beats(const struct location *location, struct beat beat, occurrences *beats)
{
    uint64_t ordinal = 0;
    const struct missed_calls *missed = location->missed.items;
    const struct path *paths = location->paths.items;
    for (uint32_t i = 1; i < location->calls.count; i++) {
        for (; missed != instr_vec_end(&location->missed) && missed->gap <= i; missed++)
            ordinal += paths[missed->path].global == beat.path ? missed->count : 0;
        const struct call *call = &location->calls.items[i];
        if (!call_recurs(call) || paths[call->path].global != beat.path)
            continue;
        if (ordinal >= beat.skipped && (ordinal - beat.skipped) % beat.burst == 0)
            instr_vec_push(beats, {i, (ordinal - beat.skipped) / beat.burst});
        ordinal++;
    }
    return ordinal == beat.skipped + beat.count * beat.burst;
}

static bool belongs(const struct bounder *bounder, uint32_t call)
{
    const struct call *at = &bounder->location->calls.items[call];
    return !at->is_gap && call > 0 && call + 1 < bounder->location->calls.count &&
           (at->is_cut || bounder->habits[at->path].recurs);
}

/* Moves each start from the marking call back to the first call of its step. */
static void find_leads(struct bounder *bounder)
{
    const struct call *calls = bounder->location->calls.items;
    uint32_t beat = bounder->starts.items[0].call, lead = beat, repeats = 0;
    for (uint32_t i = beat - 1; belongs(bounder, i) && calls[i].path != calls[beat].path; i--)
        lead = call_recurs(&calls[i]) ? i : lead;
    for (uint32_t i = lead; i < beat; i++)
        repeats += call_recurs(&calls[i]) && calls[i].path == calls[lead].path;
    instr_vec_each (start, &bounder->starts) {
        uint32_t found = 0, i = start->call - 1;
        for (; found < repeats && belongs(bounder, i) && calls[i].path != calls[beat].path; i--)
            found += call_recurs(&calls[i]) && calls[i].path == calls[lead].path;
        start->call = found == repeats ? i + 1 : start->call;
    }
}

static uint32_t call_after_loop(const struct bounder *bounder)
{
    uint32_t after = instr_vec_last(&bounder->starts).call + 1;
    while (belongs(bounder, after))
        after++;
    return after;
}

/* If a gap hides the first step, the last shows with which call a step ends. */
static void find_leads_from_end(struct bounder *bounder)
{
    const struct call *calls = bounder->location->calls.items;
    uint32_t beat = instr_vec_last(&bounder->starts).call, last = call_after_loop(bounder) - 1;
    while (
        last > beat &&
        !(call_recurs(&calls[last]) &&
          path_all_visits(&bounder->location->paths.items[calls[last].path]) + 1 >= bounder->count))
        last--;
    instr_vec_each (start, &bounder->starts) {
        uint32_t i = start->call - 1, lead = start->call;
        for (; belongs(bounder, i) && calls[i].path != calls[last].path &&
               calls[i].path != calls[beat].path;
             i--)
            lead = call_recurs(&calls[i]) ? i : lead;
        start->call = lead;
    }
}

#define each_slice_before(slice, location, call)                                               \
    for (const struct slice *slice =                                                           \
             instr_vec_at(&(location)->slices, slices_begin(location, call));                  \
         slice && slice < (location)->slices.items + (location)->calls.items[call].slices_end; \
         slice++)

/* Fills `sum` for the paths in the work before a call, each of which may have several slices. */
static void sum_before(const struct bounder *bounder, uint32_t call)
{
    each_slice_before(slice, bounder->location, call)
    {
        bounder->habits[slice->path].sum = 0;
    }
    each_slice_before(slice, bounder->location, call)
    {
        bounder->habits[slice->path].sum += (double)slice->ticks;
    }
}

/* A new array by path. */
static double *work_before(const struct location *location, uint32_t call)
{
    double *ticks = instr_alloc(location->paths.count, sizeof *ticks);
    each_slice_before(slice, location, call)
    {
        ticks[slice->path] += (double)slice->ticks;
    }
    return ticks;
}

static void find_habits(struct bounder *bounder)
{
    const struct location *location = bounder->location;
    const struct occurrence *starts = bounder->starts.items;
    for (size_t i = 1; i < bounder->starts.count; i++) {
        sum_before(bounder, starts[i].call);
        each_slice_before(slice, location, starts[i].call)
        {
            struct habit *habit = &bounder->habits[slice->path];
            habit->most = fmax(habit->most, habit->sum);
        }
    }
    if (bounder->starts.count < 3)
        return;
    bool shows_first = starts[0].ordinal == 0;
    const struct occurrence *usual = shows_first ? starts + 1 : starts + bounder->starts.count - 2;
    double *one = work_before(location, usual[0].call),
           *other = work_before(location, usual[1].call);
    double *edge = work_before(location, shows_first ? starts[0].call : call_after_loop(bounder));
    for (uint32_t i = 0; i < location->paths.count; i++) {
        struct habit *habit = &bounder->habits[i];
        habit->usual = fmin(one[i], other[i]);
        habit->is_head = habit->usual > 0 && (2 * edge[i] >= habit->usual) == shows_first;
    }
    free(edge);
    free(other);
    free(one);
}

/* Of a slice at either end of the loop, after sum_before(). A path that only steps enter has all
 * its time there, and so has one with little more than they take. */
static instr_ticks loop_share(const struct bounder *bounder, const struct slice *slice)
{
    const struct habit *habit = &bounder->habits[slice->path];
    uint64_t visits = path_all_visits(&bounder->location->paths.items[slice->path]);
    if ((habit->most > 0 && visits > 0 && visits % bounder->count == 0) ||
        habit->sum <= 1.25 * habit->usual)
        return slice->ticks;
    return (instr_ticks)((double)slice->ticks *
                         fmin(1, (habit->usual > 0 ? habit->usual : habit->most) / habit->sum));
}

static instr_ticks begin_of(const struct bounder *bounder, struct occurrence start)
{
    const struct call *call = &bounder->location->calls.items[start.call];
    instr_ticks head = 0;
    if (start.ordinal == 0)
        sum_before(bounder, start.call);
    each_slice_before(slice, bounder->location, start.call)
    {
        if (bounder->habits[slice->path].is_head)
            head += start.ordinal == 0 ? loop_share(bounder, slice) : slice->ticks;
    }
    return ticks_max(call[-1].leave, ticks_between(head, call->enter));
}

static instr_ticks end_of_last(const struct bounder *bounder)
{
    uint32_t after = call_after_loop(bounder);
    const struct call *call = &bounder->location->calls.items[after];
    instr_ticks tail = 0;
    sum_before(bounder, after);
    each_slice_before(slice, bounder->location, after)
    {
        tail += bounder->habits[slice->path].is_head ? 0 : loop_share(bounder, slice);
    }
    return ticks_min(call->enter, call[-1].leave + tail);
}

/* The gap with the first marking call that the trace lacks, or with the last. */
static struct missed_calls gap_with(const struct location *location, struct beat beat, bool is_last)
{
    struct missed_calls gap = {0};
    uint64_t calls = 0;
    instr_vec_each (missed, &location->missed) {
        if (location->paths.items[missed->path].global != beat.path)
            continue;
        calls += missed->count;
        if (is_last || gap.count == 0 || calls - missed->count <= beat.skipped)
            gap = *missed;
    }
    return gap;
}

/* Where a gap hides an end of the loop, the steps there are taken to be as long as the others. */
static void add_all(const struct bounder *bounder, struct beat beat, struct marks *marks)
{
    const struct call *calls = bounder->location->calls.items;
    struct occurrence first = bounder->starts.items[0], last = instr_vec_last(&bounder->starts);
    instr_ticks begin = begin_of(bounder, first), end = end_of_last(bounder);
    instr_ticks length = (end - begin) / (last.ordinal + 1 - first.ordinal);
    if (first.ordinal > 0)
        marks_add(marks,
                  ticks_max(calls[gap_with(bounder->location, beat, false).gap].enter,
                            ticks_between(first.ordinal * length, begin)),
                  0);
    instr_vec_each (start, &bounder->starts)
        marks_add(marks, begin_of(bounder, *start), start->ordinal);
    if (last.ordinal + 1 < beat.count)
        end = ticks_min(calls[gap_with(bounder->location, beat, true).gap].leave,
                        begin_of(bounder, last) + (beat.count - last.ordinal) * length);
    marks_add(marks, end, beat.count);
}

/* If windows are far shorter than a step, the counts in the gaps still show where the loop lies. */
static void add_ends(const struct location *location, struct beat beat, struct marks *marks)
{
    struct missed_calls first = gap_with(location, beat, false),
                        last = gap_with(location, beat, true);
    const struct call *early = &location->calls.items[first.gap],
                      *late = &location->calls.items[last.gap];
    double between = (double)(beat.count * beat.burst) - (double)(first.count + last.count);
    instr_ticks length = between > 0 && first.gap < last.gap
                             ? (instr_ticks)((double)(late->enter - early->leave) / between)
                             : late->leave - early->enter;
    marks_add(marks, ticks_max(early->enter, ticks_between(first.count * length, early->leave)), 0);
    marks_add(marks, ticks_min(late->leave, late->enter + last.count * length), beat.count);
}

struct marks marks_from_calls(const struct location *location, struct beat beat)
{
    struct bounder bounder = {location, .count = beat.count};
    struct marks marks = {0};
    bool fits = find_beats(location, beat, &bounder.starts);
    if (!fits || bounder.starts.count < 2) {
        if (fits)
            add_ends(location, beat, &marks);
        instr_vec_free(&bounder.starts);
        return marks;
    }
    bounder.habits = instr_alloc(location->paths.count, sizeof *bounder.habits);
    for (uint32_t i = bounder.starts.items[0].call; i <= instr_vec_last(&bounder.starts).call; i++)
        bounder.habits[location->calls.items[i].path].recurs |= !location->calls.items[i].is_cut;
    if (bounder.starts.items[0].ordinal == 0)
        find_leads(&bounder);
    else if (instr_vec_last(&bounder.starts).ordinal + 1 == beat.count)
        find_leads_from_end(&bounder);
    find_habits(&bounder);
    add_all(&bounder, beat, &marks);
    free(bounder.habits);
    instr_vec_free(&bounder.starts);
    return marks;
}
