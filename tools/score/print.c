/* The score as a report for people, and as CSV. */
#include "tools/score/score.h"

#include "common/csv.h"
#include "common/terminal.h"
#include "tools/support/results.h"

/* For runs that did not measure their own: a clock reading and a few stores. */
#define USUAL_EVENT_SECONDS 20e-9

enum { COLUMNS_BEFORE_NAME = 64 };

static const char *const kind_names[SCORE_KIND_COUNT] = {
    [SCORE_FUNCTION] = "function", [SCORE_CALLER] = "caller", [SCORE_USER] = "user",
    [SCORE_MPI] = "MPI",           [SCORE_OPENMP] = "OpenMP", [SCORE_PTHREAD] = "pthread",
    [SCORE_OTHER] = "other",
};

static double overhead_of(const struct score *score, const struct score_region *region)
{
    return region->events * (score->event_seconds > 0 ? score->event_seconds : USUAL_EVENT_SECONDS);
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

static void print_row(const struct score *score, const struct score_region *region,
                      double all_bytes)
{
    int room = instr_terminal_width(stdout) - COLUMNS_BEFORE_NAME;
    printf("%10s %4.0f%% %8s %9s %9s  %-9s %c%c ", instr_bytes_text(region->bytes).text,
           percent(region->bytes, all_bytes), instr_count_text(region->visits).text,
           instr_seconds_text(region->visit_seconds / region->visits).text,
           instr_seconds_text(overhead_of(score, region)).text, kind_names[region->kind],
           region->is_excluded ? '-' : ' ', region->throttled ? 't' : ' ');
    instr_print_shortened(stdout, region->name, room > 30 ? room : 30);
    printf("\n");
}

static void print_table(const struct score *score, size_t top, double all_bytes)
{
    printf("\n%s%10s %5s %8s %9s %9s  %-12s %s%s\n", instr_style(stdout, INSTR_BOLD), "bytes",
           "share", "visits", "per visit", "overhead", "kind", "region",
           instr_style(stdout, INSTR_PLAIN));
    size_t visited = 0;
    bool has_marks = false;
    instr_vec_each (region, &score->regions) {
        if (region->visits > 0 && (visited++ < top || top == 0)) {
            print_row(score, region, all_bytes);
            has_marks |= region->is_excluded || region->throttled;
        }
    }
    if (top > 0 && visited > top)
        printf("and %zu more; --top 0 lists all\n", visited - top);
    if (has_marks)
        printf("\n- left out by the filter    t throttled: it was called more often than this\n");
}

void score_print(struct score *score, size_t top, bool filter_was_given)
{
    instr_vec_sort(&score->regions, most_bytes_first);
    struct score_region all = {0}, kept = {0};
    size_t excluded = 0;
    instr_vec_each (region, &score->regions) {
        add_to(&all, region);
        if (!region->is_excluded)
            add_to(&kept, region);
        excluded += region->is_excluded && (region->visits > 0 || region->throttled);
    }
    /* The rest is mostly the unused ends of chunks, which shrink with the trace. */
    kept.bytes += score->other_bytes * percent(kept.bytes, all.bytes) / 100;
    all.bytes += score->other_bytes;
    all.events += score->other_events;
    kept.events += score->other_events;
    printf("%s: ", score->is_estimate ? "Predicted trace" : "Trace");
    print_totals(score, &all, all.own_seconds);
    if (excluded > 0 || filter_was_given) {
        printf("With %s of %zu region%s: ", filter_was_given ? "this filter" : "a filter", excluded,
               excluded == 1 ? "" : "s");
        print_totals(score, &kept, all.own_seconds);
    } else {
        printf("No function is frequent and short enough to need a filter.\n");
    }
    if (score->event_seconds == 0)
        printf("The run did not measure the cost of an event; %s is assumed.\n",
               instr_seconds_text(USUAL_EVENT_SECONDS).text);
    print_table(score, top, all.bytes);
}

void score_print_csv(struct score *score)
{
    instr_vec_sort(&score->regions, most_bytes_first);
    printf("region,file,kind,visits,bytes,time,time_per_visit,overhead,throttled,excluded\n");
    instr_vec_each (region, &score->regions) {
        if (region->visits <= 0)
            continue;
        instr_csv_text(stdout, region->name);
        printf(",");
        instr_csv_text(stdout, region->file);
        printf(",%s,%.0f,%.0f,%.9g,%.9g,%.9g,%d,%d\n", kind_names[region->kind], region->visits,
               region->bytes, region->own_seconds, region->visit_seconds / region->visits,
               overhead_of(score, region), region->throttled, region->is_excluded);
    }
}
