/* The score as a report for people, and as CSV. */
#include "tools/score/score.h"

#include "common/table.h"

static const struct instr_column columns[] = {
    {.title = "bytes"},
    {.title = "share"},
    {.key = "region"},
    {.key = "file"},
    {.key = "kind"},
    {"visits", .key = "visits", .digits = "%.0f"},
    {.key = "bytes", .digits = "%.0f"},
    {.key = "time", .digits = "%.9g"},
    {"per visit", .key = "time_per_visit", .digits = "%.9g"},
    {"overhead", .key = "overhead", .digits = "%.9g"},
    {.key = "throttled"},
    {.key = "excluded"},
    {"kind", .layout = INSTR_LEFT},
    {"", .layout = INSTR_LEFT}, /* the marks */
    {"region", INSTR_NAME, .least = 30},
};

static const char *const kind_names[SCORE_KIND_COUNT] = {
    [SCORE_FUNCTION] = "function",
    [SCORE_CALLER] = "caller",
    [SCORE_USER] = "user",
    [SCORE_MPI] = "MPI",
    [SCORE_OPENMP] = "OpenMP",
    [SCORE_PTHREAD] = "pthread",
    [SCORE_IO] = "I/O",
    [SCORE_OTHER] = "other",
};

static double overhead_of(const struct score *score, const struct score_region *region)
{
    return region->events * score_event_seconds(score);
}

static int most_bytes_first(const void *left, const void *right)
{
    const struct score_region *a = left, *b = right;
    if (a->bytes != b->bytes)
        return INSTR_COMPARE(b->bytes, a->bytes);
    return strcmp(a->name, b->name) != 0 ? strcmp(a->name, b->name) : strcmp(a->file, b->file);
}

static void add_to(struct score_region *sum, const struct score_region *region)
{
    sum->visits += region->visits;
    sum->events += region->events;
    sum->bytes += region->bytes;
    sum->own_seconds += region->own_seconds;
}

static double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

static void print_totals(const struct score *score, const struct score_region *sum, double seconds)
{
    double overhead = overhead_of(score, sum);
    printf("%s in %s events; the probes take about %s, %.2g%% of the time\n",
           instr_bytes_text(sum->bytes).text, instr_count_text(sum->events).text,
           instr_seconds_text(overhead).text, percent(overhead, seconds));
}

static void add_row(struct instr_table *table, const struct score *score,
                    const struct score_region *region, double all_bytes)
{
    const char *kind = kind_names[region->kind];
    instr_table_add(
        table, instr_cell_bytes(region->bytes), instr_cell_percent(region->bytes, all_bytes, 0),
        instr_cell_text(region->name), instr_cell_text(region->file), instr_cell_text(kind),
        instr_cell_count(region->visits), instr_cell_bytes(region->bytes),
        instr_cell_seconds(region->own_seconds),
        instr_cell_seconds(region->visit_seconds / region->visits),
        instr_cell_seconds(overhead_of(score, region)), instr_cell_integer(region->throttled),
        instr_cell_integer(region->is_excluded), instr_cell_text(kind),
        instr_cell_format("%s%s", region->is_excluded ? "-" : "", region->throttled ? "t" : ""),
        instr_cell_text(region->name));
}

static void print_table(const struct score *score, size_t top, double all_bytes)
{
    struct instr_table table = {INSTR_COLUMNS(columns), INSTR_BOLD, .indent = 2};
    size_t visited = 0;
    bool has_marks = false;
    instr_vec_each (region, &score->regions) {
        if (region->visits > 0 && (visited++ < top || top == 0)) {
            add_row(&table, score, region, all_bytes);
            has_marks |= region->is_excluded || region->throttled;
        }
    }
    putchar('\n');
    instr_table_print(&table, stdout);
    if (top > 0 && visited > top)
        printf("and %zu more; --top 0 lists all\n", visited - top);
    if (has_marks)
        printf("\n- left out by the filter    t throttled: it was called more often than this\n");
}

void score_print(struct score *score, size_t top, bool filter_was_given)
{
    instr_vec_sort(&score->regions, most_bytes_first);
    struct score_region all = {0}, kept = {0};
    size_t excluded = 0, dear = 0;
    instr_vec_each (region, &score->regions) {
        add_to(&all, region);
        if (!region->is_excluded)
            add_to(&kept, region);
        excluded += region->is_excluded && (region->visits > 0 || region->throttled);
        dear += region->is_excluded && region->kind != SCORE_FUNCTION;
    }
    /* The rest is mostly the unused ends of chunks, which shrink with the trace. */
    kept.bytes += score->other_bytes * percent(kept.bytes, all.bytes) / 100;
    all.bytes += score->other_bytes;
    all.events += score->other_events;
    kept.events += score->other_events;
    printf("%s: ", score->is_estimate ? "Predicted trace"
                   : score->has_gaps  ? "Without a budget"
                                      : "Trace");
    print_totals(score, &all, all.own_seconds);
    if (excluded > 0 || filter_was_given) {
        printf("With %s of %zu region%s: ", filter_was_given ? "this filter" : "a filter", excluded,
               excluded == 1 ? "" : "s");
        print_totals(score, &kept, all.own_seconds);
        if (dear > 0 && !filter_was_given)
            printf("It takes callers or user regions too, since they are most of the cost. Their "
                   "time and waits will show in the regions around them.\n");
    } else {
        printf("No function is frequent and short enough to need a filter.\n");
    }
    if (score->event_seconds == 0)
        printf("The run did not measure the cost of an event; %s is assumed.\n",
               instr_seconds_text(score_event_seconds(score)).text);
    score_print_remedies(score);
    print_table(score, top, all.bytes);
}

void score_print_csv(struct score *score)
{
    instr_vec_sort(&score->regions, most_bytes_first);
    struct instr_table table = {INSTR_COLUMNS(columns)};
    instr_vec_each (region, &score->regions)
        if (region->visits > 0)
            add_row(&table, score, region, 0);
    instr_table_print_csv(&table, stdout);
}
