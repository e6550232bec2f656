/* The report of `instr offload` as text. */
#include "common/text.h"
#include "tools/offload/report.h"
#include "tools/results.h"

#include <math.h>

enum { PROJECTION_COLUMNS = 75, LEAST_NAME = 24 };

static struct instr_quantity factor_text(double factor)
{
    struct instr_quantity quantity;
    int decimals = factor < 9.995 ? 2 : factor < 99.95 ? 1 : 0;
    if (factor >= 1e6)
        snprintf(quantity.text, sizeof quantity.text, "%s", isinf(factor) ? "inf" : ">1e6x");
    else if (factor < 0.005)
        snprintf(quantity.text, sizeof quantity.text, "<0.01x");
    else
        snprintf(quantity.text, sizeof quantity.text, "%.*fx", decimals, factor);
    return quantity;
}

static int width(void)
{
    return instr_terminal_width(stdout);
}

static int room_after(int columns)
{
    return width() - columns > LEAST_NAME ? width() - columns : LEAST_NAME;
}

static void print_heading(const char *title)
{
    printf("\n%s%s%s", instr_style(stdout, INSTR_BOLD), title, instr_style(stdout, INSTR_PLAIN));
}

static void print_run(const struct report_input *input)
{
    const struct shares *shares = &input->shares;
    instr_print_name(stdout, input->path);
    printf(": %s on %u rank%s", instr_seconds_text(shares->seconds).text, shares->ranks,
           shares->ranks == 1 ? "" : "s");
    if (shares->most_threads > 1)
        printf(" of %u threads", shares->most_threads);
    putchar('\n');
}

static void print_projected(const struct report *report, const struct share *share, double own)
{
    printf("%6.1f%%", 100 * share->share);
    if (isnan(own))
        printf(" %6s", "");
    else
        printf(" %5.1f%%", 100 * own);
    printf(" %9s", instr_seconds_text(share->seconds).text);
    for (size_t i = 0; i < PROJECTION_FACTOR_COUNT; i++)
        printf(" %8s", factor_text(amdahl_speedup(share->share, projection_factors[i])).text);
    double needed = amdahl_factor(share->share, report->goal);
    printf(" %12s  ", isnan(needed) ? "none can" : factor_text(needed).text);
}

static void print_selection(const struct report *report, const struct report_input *input)
{
    struct instr_text names = {0};
    instr_vec_each (name, &report->selection)
        instr_text_printf(&names, "%s%s", names.length ? " + " : "selected: ", *name);
    print_projected(report, &input->selected, NAN);
    instr_print_name(stdout, names.data);
    putchar('\n');
    instr_text_free(&names);
}

static void print_projection(const struct report *report, const struct report_input *input)
{
    static const char *const units[] = {"function", "call path", "loop"};
    char goal[32];
    snprintf(goal, sizeof goal, "%.4gx needs", report->goal);
    print_heading("Projection");
    printf(": the whole program's speed-up if one part ran faster\n");
    printf("%7s %6s %9s %8s %8s %8s %8s %12s  %s\n", "share", "own", "time", "at 2x", "at 5x",
           "at 10x", "at most", goal, units[report->unit]);
    for (size_t i = 0; i < report_shown(report, input->rows.count); i++) {
        const struct projection_row *row = &input->rows.items[i];
        print_projected(report, &row->share, row->own);
        if (report->unit == BY_CALLPATH) {
            instr_print_callpath(stdout, input->cube, row->cnode, room_after(PROJECTION_COLUMNS));
        } else {
            char *name = projection_short_name(
                &input->cube->regions[input->cube->cnodes[row->cnode].region]);
            instr_print_shortened(stdout, name, room_after(PROJECTION_COLUMNS) + LEAST_NAME);
            free(name);
        }
        putchar('\n');
    }
    if (report->selection.count)
        print_selection(report, input);
    if (input->rows.count == 0)
        printf("No %s takes %g%% of the time.%s\n", units[report->unit], 100 * report->threshold,
               report->unit == BY_LOOP ? " Build with --instr-loops to measure loops." : "");
}

void report_print(const struct report *report)
{
    instr_vec_each (input, &report->inputs) {
        if (input > report->inputs.items)
            putchar('\n');
        print_run(input);
        print_projection(report, input);
    }
}
