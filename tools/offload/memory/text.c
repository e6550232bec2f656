#include "tools/offload/memory/report.h"

#include "common/path.h"
#include "common/table.h"
#include "common/text.h"

#include <inttypes.h>

/* A summary names few hot addresses, and a law that is this far off is marked. */
enum { HOT_IN_SUMMARY = 3 };
#define POOR_FIT 0.1

const char *footprint_stride_name(enum footprint_stride stride)
{
    static const char *const names[] = {"same", "unit", "strided", "irregular"};
    return names[stride];
}

static void print_section(FILE *out, const char *title, struct instr_table *table)
{
    instr_print_heading(out, "%s", title);
    table->header = INSTR_DIM;
    instr_table_print(table, out);
}

/* A new string. */
static char *name_of(const struct footprint_region *region)
{
    return instr_format("%s%s%s%s", region->name, *region->function ? " in " : "", region->function,
                        region->in_team && region->kind != FOOTPRINT_INNER_LOOP ? " (per thread)"
                                                                                : "");
}

/* A new string. */
static char *place_of(const struct footprint_place *place)
{
    if (!place->line)
        return instr_strdup(place->variable);
    return instr_format("%s%s%s:%" PRIu32, place->variable, *place->variable ? ", " : "",
                        instr_path_base(place->file), place->line);
}

static void print_run(FILE *out, const struct footprint_run *run)
{
    instr_print(out, INSTR_PLAIN, "Memory run %s: %s", run->path, run->command);
    fprintf(out, ", %" PRIu32 " process%s\n", run->processes, run->processes == 1 ? "" : "es");
    if (run->missing)
        fprintf(out, "%" PRIu32 " of them left no footprints, so the sums are partial.\n",
                run->missing);
}

static void add_bytes(struct instr_table *table, const struct footprint_figures *figures,
                      uint64_t calls)
{
    const uint64_t bytes[] = {figures->read, figures->written, figures->in, figures->out};
    instr_table_add(table, instr_cell_count((double)figures->accesses / (double)calls));
    for (size_t i = 0; i < INSTR_COUNT(bytes); i++)
        instr_table_add(table, instr_cell_bytes((double)bytes[i] / (double)calls));
}

static void print_footprints(const struct footprint_report *report, FILE *out)
{
    static const struct instr_column columns[] = {
        {.title = "calls"}, {.title = "accesses"},
        {.title = "read"},  {.title = "written"},
        {.title = "in"},    {.title = "out"},
        {.title = "reuse"}, {"region", .layout = INSTR_LEFT}};
    struct instr_table table = {INSTR_COLUMNS(columns), .indent = 2};
    instr_vec_each (each, &report->regions) {
        const struct footprint_region *region = *each;
        if (region->kind == FOOTPRINT_INNER_LOOP)
            continue;
        instr_table_add(&table, instr_cell_count((double)region->calls));
        add_bytes(&table, &region->total, region->calls);
        instr_table_add(&table, instr_cell_fixed(footprint_reuse(region), 1),
                        instr_cell_take(name_of(region)));
    }
    print_section(out, "Distinct bytes in the mean call, callees included", &table);
}

static void print_totals(const struct footprint_report *report, FILE *out)
{
    static const struct instr_column columns[] = {
        {.title = "flops"},   {.title = "touched"},   {.title = "in"},
        {.title = "out"},     {.title = "same"},      {.title = "unit"},
        {.title = "strided"}, {.title = "irregular"}, {"region", .layout = INSTR_LEFT}};
    struct instr_table table = {INSTR_COLUMNS(columns), .indent = 2};
    instr_vec_each (each, &report->regions) {
        const struct footprint_region *region = *each;
        if (region->kind == FOOTPRINT_INNER_LOOP)
            continue;
        instr_table_add(&table, instr_cell_count((double)region->whole.flops),
                        instr_cell_bytes((double)region->whole.touched),
                        instr_cell_bytes((double)region->whole.in),
                        instr_cell_bytes((double)region->whole.out));
        for (size_t i = 0; i < FOOTPRINT_STRIDE_COUNT; i++)
            instr_table_add(&table, instr_cell_percent((double)region->strides[i],
                                                       (double)region->total.accesses, 0));
        instr_table_add(&table, instr_cell_take(name_of(region)));
    }
    print_section(out, "All calls together, and accesses by stride", &table);
}

static void print_calls(const struct footprint_region *region, FILE *out)
{
    char *name = name_of(region);
    const struct instr_column columns[] = {
        {.title = "call"}, {.title = "accesses"}, {.title = "read"},           {.title = "written"},
        {.title = "in"},   {.title = "out"},      {name, .layout = INSTR_LEFT}};
    struct instr_table table = {INSTR_COLUMNS(columns), .indent = 2};
    for (size_t i = 0; i <= region->first_calls.count; i++) {
        bool is_call = i < region->first_calls.count;
        instr_table_add(&table, is_call ? instr_cell_integer((long long)i + 1)
                                        : instr_cell_text("largest"));
        add_bytes(&table, is_call ? &region->first_calls.items[i] : &region->largest, 1);
        instr_table_add(&table, instr_cell_none(""));
    }
    print_section(out, "Single calls", &table);
    free(name);
}

static struct instr_cell loop_cell(const struct footprint_region *loop)
{
    char *name = name_of(loop), *cause = place_of(&loop->cause);
    struct instr_text text = {0};
    instr_text_add(&text, name);
    if (loop->dependence >= FOOTPRINT_REDUCTION && *cause)
        instr_text_printf(&text, ": %s", cause);
    if (loop->needs_private && loop->dependence != FOOTPRINT_CARRIED)
        instr_text_add(&text, "; overwrites a temporary");
    if (loop->overwrites_result && loop->dependence != FOOTPRINT_CARRIED)
        instr_text_add(&text, "; iterations write the same bytes, and the last one wins");
    if (loop->unseen_calls && loop->dependence != FOOTPRINT_CARRIED)
        instr_text_add(&text, "; calls code without probes");
    free(name);
    free(cause);
    return instr_cell_take(instr_text_take(&text));
}

static struct instr_cell dependence_cell(const struct footprint_region *loop)
{
    static const enum instr_style styles[] = {INSTR_DIM, INSTR_GREEN, INSTR_YELLOW, INSTR_RED,
                                              INSTR_RED};
    /* No read depends on an earlier iteration, but the loop is not known to be safe. */
    if (loop->dependence == FOOTPRINT_INDEPENDENT &&
        (loop->unseen_calls || loop->overwrites_result))
        return instr_cell_styled(INSTR_YELLOW, instr_cell_text("none seen"));
    return instr_cell_styled(styles[loop->dependence],
                             instr_cell_text(footprint_dependence_name(loop->dependence)));
}

static void print_loops(const struct footprint_report *report, FILE *out)
{
    static const struct instr_column columns[] = {{.title = "iterations"},
                                                  {.title = "parallelism"},
                                                  {"dependence", .layout = INSTR_LEFT},
                                                  {"loop", .layout = INSTR_LEFT}};
    struct instr_table table = {INSTR_COLUMNS(columns), .indent = 2};
    instr_vec_each (each, &report->regions) {
        const struct footprint_region *loop = *each;
        if (loop->kind != FOOTPRINT_FUNCTION)
            instr_table_add(
                &table, instr_cell_count((double)loop->iterations / (double)loop->calls),
                loop->parallelism > 0 ? instr_cell_count(loop->parallelism) : instr_cell_none("-"),
                dependence_cell(loop), loop_cell(loop));
    }
    if (table.cells.count > 0)
        print_section(out, "Loops: does an iteration read what an earlier one wrote?", &table);
}

static void print_hot(const struct footprint_report *report, FILE *out)
{
    static const struct instr_column columns[] = {
        {.title = ""}, {"", .layout = INSTR_LEFT}, {"", .layout = INSTR_LEFT}};
    struct instr_table table = {INSTR_COLUMNS(columns), .indent = 6};
    instr_vec_each (each, &report->regions) {
        const struct footprint_region *region = *each;
        if (region->hot.count == 0 || (region->kind != FOOTPRINT_FUNCTION && !report->is_detailed))
            continue;
        char *name = name_of(region);
        instr_table_note(&table, 2, name);
        free(name);
        size_t shown = 0;
        for (; shown < region->hot.count && (report->is_detailed || shown < HOT_IN_SUMMARY);
             shown++) {
            const struct footprint_address *hot = &region->hot.items[shown];
            instr_table_add(
                &table,
                instr_cell_percent((double)hot->accesses, (double)region->total.accesses, 1),
                instr_cell_format("0x%012" PRIx64, hot->address),
                instr_cell_take(place_of(&hot->place)));
        }
        if (shown < region->hot.count)
            instr_table_add(&table, instr_cell_none(""),
                            instr_cell_format("and %zu more", region->hot.count - shown),
                            instr_cell_none(""));
    }
    if (table.cells.count > 0)
        print_section(out, "Addresses with over 2% of the accesses", &table);
}

/* Returns whether the fit is poor. */
static bool add_law(struct instr_table *table, struct growth_law law, const char *base)
{
    bool is_poor = law.is_known && law.error > POOR_FIT;
    double exponent = law.exponent > -0.005 && law.exponent < 0 ? 0 : law.exponent;
    instr_table_add(table, law.is_known
                               ? instr_cell_format("%s%s^%.2f", is_poor ? "~" : "", base, exponent)
                               : instr_cell_none("-"));
    return is_poor;
}

static void print_growth(const struct footprint_report *report, FILE *out)
{
    static const struct instr_column columns[] = {
        {.title = "touched"},    {.title = "in + out"},   {.title = "flops"},
        {.title = "operations"}, {.title = "operations"}, {"region", .layout = INSTR_LEFT}};
    struct instr_table table = {INSTR_COLUMNS(columns), .indent = 2};
    bool has_poor_fit = false;
    instr_vec_each (region, &report->regions) {
        if ((*region)->kind == FOOTPRINT_INNER_LOOP)
            continue;
        struct growth growth = growth_of(report->runs, report->sizes, report->run_count, *region);
        has_poor_fit |= add_law(&table, growth.touched, "n");
        has_poor_fit |= add_law(&table, growth.moved, "n");
        has_poor_fit |= add_law(&table, growth.flops, "n");
        has_poor_fit |= add_law(&table, growth.operations, "n");
        has_poor_fit |= add_law(&table, growth.work_by_moved, "moved");
        instr_table_add(&table, instr_cell_take(name_of(*region)));
    }
    print_section(out, "Growth of the mean call", &table);
    fputs("moved is in + out. ", out);
    for (size_t i = 0; report->sizes && i < report->run_count; i++)
        fprintf(out, "%s%g", i ? ", " : "n is ", report->sizes[i]);
    fputs(report->sizes ? "." : "The command lines show no size n: give --sizes.", out);
    fputs(has_poor_fit ? " ~ marks a law that misses a run by over 10%.\n" : "\n", out);
}

static void print_unseen(const struct footprint_report *report, FILE *out)
{
    static const struct instr_column columns[] = {{.title = ""}, {"", .layout = INSTR_LEFT}};
    struct instr_table table = {INSTR_COLUMNS(columns), .indent = 2};
    instr_vec_each (region, &report->regions)
        if ((*region)->kind == FOOTPRINT_FUNCTION && (*region)->unseen_calls > 0)
            instr_table_add(&table, instr_cell_count((double)(*region)->unseen_calls),
                            instr_cell_take(name_of(*region)));
    if (table.cells.count > 0)
        print_section(out, "Calls of code without probes, whose accesses are missing", &table);
}

void footprint_print_text(const struct footprint_report *report, FILE *out)
{
    print_run(out, report->shown);
    if (report->regions.count == 0) {
        fputs("No region was measured.\n", out);
        return;
    }
    print_footprints(report, out);
    print_totals(report, out);
    instr_vec_each (region, &report->regions)
        if (report->is_detailed && (*region)->first_calls.count > 1)
            print_calls(*region, out);
    print_loops(report, out);
    print_hot(report, out);
    if (report->run_count > 1)
        print_growth(report, out);
    print_unseen(report, out);
    if (!report->shown->is_full)
        fputs("\nWith INSTR_MEMORY=footprint, this run did not look for hot addresses and "
              "dependences.\n",
              out);
}
