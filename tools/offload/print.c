/* The report of `instr offload` as text. */
#include "common/text.h"
#include "tools/offload/report.h"
#include "tools/support/results.h"

#include <math.h>

enum { REASON_INDENT = 4, PROJECTION_COLUMNS = 75, VERDICT_COLUMNS = 27, LEAST_NAME = 24 };

static int width(void)
{
    return instr_terminal_width(stdout);
}

static int room_after(int columns)
{
    return width() - columns > LEAST_NAME ? width() - columns : LEAST_NAME;
}

char *report_printable(const char *text)
{
    char *clean = instr_strdup(text);
    for (char *at = clean; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            *at = '?';
    return clean;
}

static void print_paragraph(const char *text, int indent)
{
    char *clean = report_printable(text);
    printf("%*s", indent, "");
    instr_print_wrapped(stdout, clean, indent, width());
    free(clean);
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
    if (input->evidence.run) {
        fputs(", with the memory run ", stdout);
        instr_print_name(stdout, input->evidence.run->path);
    }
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
        printf(" %8s",
               verdict_factor_text(amdahl_speedup(share->share, projection_factors[i])).text);
    double needed = amdahl_factor(share->share, report->goal);
    printf(" %12s  ", isnan(needed) ? "none can" : verdict_factor_text(needed).text);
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

static void print_factor(const struct candidate *candidate, double seconds)
{
    bool is_known = candidate_is_predicted(candidate) && !isnan(seconds);
    printf(" %8s", is_known ? verdict_factor_text(candidate_factor(candidate, seconds)).text : "-");
}

static void print_break_even(const struct candidate *candidate, const struct target *target)
{
    double bytes = candidate->prediction.break_even;
    bool is_assumed = !candidate->facts.knows_growth &&
                      candidate->prediction.kernel < candidate->facts.call.seconds;
    char text[40] = "-";
    if (candidate_is_predicted(candidate) && !target->is_core)
        snprintf(text, sizeof text, "%s%s", is_assumed ? "~" : "",
                 isnan(bytes) ? "never" : instr_bytes_text(ceil(bytes)).text);
    printf(" %10s", text);
}

static void print_prediction(const struct candidate *candidate, const struct target *target)
{
    const struct prediction *prediction = &candidate->prediction;
    bool is_known = candidate_is_predicted(candidate);
    print_factor(candidate, prediction->host);
    print_factor(candidate, prediction->alone);
    print_factor(candidate, prediction->overlapped);
    print_factor(candidate, prediction->resident);
    printf(" %7s", is_known
                       ? verdict_factor_text(candidate_speedup(candidate, prediction->alone)).text
                       : "-");
    print_break_even(candidate, target);
    printf(" %4s", !is_known ? "-" : prediction->fits ? "yes" : "no");
}

static void print_reason(const struct candidate *candidate)
{
    struct instr_text text = {0};
    if (candidate->within) {
        char *outer = projection_short_name(candidate->within);
        instr_text_printf(&text, "Part of %s. ", outer);
        free(outer);
    }
    instr_text_add(&text, candidate->reason);
    double size = candidate_break_even_size(candidate);
    if (isfinite(size))
        instr_text_printf(&text, " It breaks even at a size of about %.0f.", ceil(size));
    print_paragraph(text.data, REASON_INDENT);
    instr_text_free(&text);
}

static void print_candidate(const struct report *report, const struct candidate *candidate,
                            size_t rank, bool has_predictions)
{
    static const struct {
        const char *word;
        enum instr_style style;
    } answers[] = {[ANSWER_YES] = {"yes", INSTR_GREEN},
                   [ANSWER_NOT_AS_IS] = {"not as is", INSTR_YELLOW},
                   [ANSWER_UNKNOWN] = {"unknown", INSTR_PLAIN},
                   [ANSWER_NO] = {"no", INSTR_RED}};
    printf("%2zu  %s%-9s%s %5.1f%%", rank, instr_style(stdout, answers[candidate->answer].style),
           answers[candidate->answer].word, instr_style(stdout, INSTR_PLAIN),
           100 * candidate->share.share);
    if (candidate->mix)
        printf(" %5.3f %-7s", candidate->score, candidate->mix);
    else
        printf(" %5s %-7s", "-", "-");
    if (has_predictions)
        print_prediction(candidate, &report->target);
    printf("  %s", instr_style(stdout, INSTR_BOLD));
    instr_print_shortened(stdout, candidate->name, room_after(VERDICT_COLUMNS));
    printf("%s\n", instr_style(stdout, INSTR_PLAIN));
    print_reason(candidate);
}

static void print_total(const struct verdict *verdict)
{
    char *text = instr_format("Moving what is recommended, %.1f%% of the time, would make the "
                              "program %s as fast; %s with overlap.",
                              100 * verdict->share, verdict_factor_text(verdict->speedup).text,
                              verdict_factor_text(verdict->overlapped_speedup).text);
    putchar('\n');
    print_paragraph(text, 0);
    free(text);
}

static void print_verdict(const struct report *report, const struct verdict *verdict)
{
    size_t shown = 0;
    bool has_predictions = false;
    for (size_t i = 0; i < verdict->candidates.count; i++) {
        if (!report_shows(report, verdict, i))
            continue;
        shown++;
        has_predictions = has_predictions || candidate_is_predicted(&verdict->candidates.items[i]);
    }

    print_heading("Verdict");
    fputs(": is it worth moving to the target ", stdout);
    instr_print_name(stdout, report->target.name);
    puts("?");
    if (shown == 0) {
        printf("No routine computes for %g%% of the time.\n", 100 * report->threshold);
        return;
    }
    if (has_predictions)
        print_paragraph("Factors are against the measured time. `host` is what the host's cores "
                        "could reach. To pay, `alone` must be twice that, as it is from the "
                        "break-even on.",
                        0);
    printf("%2s  %-9s %6s %5s %-7s", "#", "move it", "share", "score", "mix");
    if (has_predictions)
        printf(" %8s %8s %8s %8s %7s %10s %4s", "host", "alone", "overlap", "resident", "program",
               "break-even", "fits");
    puts("  candidate");
    for (size_t i = 0; i < verdict->candidates.count; i++)
        if (report_shows(report, verdict, i))
            print_candidate(report, &verdict->candidates.items[i], i + 1, has_predictions);
    if (shown < verdict->candidates.count)
        printf("%zu more are left out; see --top.\n", verdict->candidates.count - shown);
    if (verdict->share > 0)
        print_total(verdict);
}

static void print_rankings(const struct report *report)
{
    print_heading("Rank by input");
    puts(": in the order of the results above");
    instr_vec_each (ranking, &report->rankings) {
        for (size_t i = 0; i < report->inputs.count; i++) {
            if (ranking->ranks[i])
                printf("%3zu ", ranking->ranks[i]);
            else
                printf("%3s ", "-");
        }
        printf(" %s%-7s%s  ", instr_style(stdout, INSTR_YELLOW), ranking->changes ? "changes" : "",
               instr_style(stdout, INSTR_PLAIN));
        instr_print_shortened(stdout, ranking->candidate->name, room_after(VERDICT_COLUMNS));
        putchar('\n');
    }
}

void report_print(const struct report *report)
{
    instr_vec_each (input, &report->inputs) {
        if (input > report->inputs.items)
            putchar('\n');
        print_run(input);
        print_projection(report, input);
        print_verdict(report, &input->verdict);
        if (input->notes.count)
            putchar('\n');
        instr_vec_each (note, &input->notes)
            print_paragraph(*note, 0);
    }
    if (report->rankings.count)
        print_rankings(report);
}
