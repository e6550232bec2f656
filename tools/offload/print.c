/* The report of `instr offload` as text. */
#include "common/table.h"
#include "common/text.h"
#include "tools/offload/report.h"

#include <math.h>

/* The figures fill most of a line, and a name is better past its end than cut to a stump. */
enum { REASON_INDENT = 4, LEAST_PATH = 28, LEAST_FUNCTION = 50, LEAST_CANDIDATE = 75 };

static void print_question(const char *title, const char *question)
{
    putchar('\n');
    instr_print(stdout, INSTR_BOLD, "%s", title);
    printf(": %s", question);
}

static void print_run(const struct report_input *input)
{
    const struct shares *shares = &input->shares;
    instr_print(stdout, INSTR_PLAIN, "%s: %s on %u rank%s", input->path,
                instr_seconds_text(shares->seconds).text, shares->ranks,
                shares->ranks == 1 ? "" : "s");
    if (shares->most_threads > 1)
        printf(" of %u threads", shares->most_threads);
    if (input->evidence.run)
        instr_print(stdout, INSTR_PLAIN, ", with the memory run %s", input->evidence.run->path);
    putchar('\n');
}

static struct instr_cell factor_cell(double factor)
{
    return instr_cell_real(factor, "%s", verdict_factor_text(factor).text);
}

static void add_projected(struct instr_table *table, const struct report *report,
                          const struct share *share, double own)
{
    instr_table_add(table, instr_cell_percent(share->share, 1, 1),
                    isnan(own) ? instr_cell_none("") : instr_cell_percent(own, 1, 1),
                    instr_cell_seconds(share->seconds));
    for (size_t i = 0; i < PROJECTION_FACTOR_COUNT; i++)
        instr_table_add(table, factor_cell(amdahl_speedup(share->share, projection_factors[i])));
    double needed = amdahl_factor(share->share, report->goal);
    instr_table_add(table, isnan(needed) ? instr_cell_none("none can") : factor_cell(needed));
}

static struct instr_cell selection_cell(const struct report *report)
{
    struct instr_text names = {0};
    instr_vec_each (name, &report->selection)
        instr_text_printf(&names, "%s%s", names.length ? " + " : "selected: ", *name);
    struct instr_cell cell = instr_cell_take(names.data);
    cell.is_whole = true;
    return cell;
}

static void print_projection(const struct report *report, const struct report_input *input)
{
    static const char *const units[] = {"function", "call path", "loop"};
    const struct cube *cube = input->cube;
    bool by_path = report->unit == BY_CALLPATH;
    char goal[32];
    snprintf(goal, sizeof goal, "%.4gx needs", report->goal);
    const struct instr_column columns[] = {
        {.title = "share"},
        {.title = "own"},
        {.title = "time"},
        {.title = "at 2x"},
        {.title = "at 5x"},
        {.title = "at 10x"},
        {.title = "at most"},
        {.title = goal},
        {units[report->unit], by_path ? INSTR_PATH : INSTR_NAME,
         .least = by_path ? LEAST_PATH : LEAST_FUNCTION},
    };
    struct instr_table table = {INSTR_COLUMNS(columns), .indent = 1};
    for (size_t i = 0; i < report_shown(report, input->rows.count); i++) {
        const struct projection_row *row = &input->rows.items[i];
        char *name = by_path
                         ? cube_callpath(cube, row->cnode, INSTR_STEP)
                         : projection_short_name(&cube->regions[cube->cnodes[row->cnode].region]);
        add_projected(&table, report, &row->share, row->own);
        instr_table_add(&table, instr_cell_take(name));
    }
    if (report->selection.count) {
        add_projected(&table, report, &input->selected, NAN);
        instr_table_add(&table, selection_cell(report));
    }
    print_question("Projection", "the whole program's speed-up if one part ran faster\n");
    instr_table_print(&table, stdout);
    if (input->rows.count == 0)
        printf("No %s takes %g%% of the time.%s\n", units[report->unit], 100 * report->threshold,
               report->unit == BY_LOOP ? " Build with --instr-loops to measure loops." : "");
}

static struct instr_cell break_even_cell(const struct candidate *candidate)
{
    double bytes = candidate->prediction.break_even;
    bool is_assumed = !candidate->facts.knows_growth &&
                      candidate->prediction.kernel < candidate->facts.call.seconds;
    return instr_cell_real(bytes, "%s%s", is_assumed ? "~" : "",
                           isnan(bytes) ? "never" : instr_bytes_text(ceil(bytes)).text);
}

static void add_prediction(struct instr_table *table, const struct candidate *candidate,
                           const struct target *target)
{
    const struct prediction *prediction = &candidate->prediction;
    const double seconds[] = {prediction->host, prediction->alone, prediction->overlapped,
                              prediction->resident};
    bool is_known = candidate_is_predicted(candidate);
    for (size_t i = 0; i < INSTR_COUNT(seconds); i++)
        instr_table_add(table, is_known && !isnan(seconds[i])
                                   ? factor_cell(candidate_factor(candidate, seconds[i]))
                                   : instr_cell_none("-"));
    instr_table_add(
        table,
        is_known ? factor_cell(candidate_speedup(candidate, prediction->alone))
                 : instr_cell_none("-"),
        is_known && !target->is_core ? break_even_cell(candidate) : instr_cell_none("-"),
        is_known ? instr_cell_text(prediction->fits ? "yes" : "no") : instr_cell_none("-"));
}

static void add_reason(struct instr_table *table, const struct candidate *candidate)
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
    instr_table_note(table, REASON_INDENT, text.data);
    instr_text_free(&text);
}

static void add_candidate(struct instr_table *table, const struct report *report,
                          const struct candidate *candidate, size_t rank)
{
    static const struct {
        const char *word;
        enum instr_style style;
    } answers[] = {[ANSWER_YES] = {"yes", INSTR_GREEN},
                   [ANSWER_NOT_AS_IS] = {"not as is", INSTR_YELLOW},
                   [ANSWER_UNKNOWN] = {"unknown", INSTR_PLAIN},
                   [ANSWER_NO] = {"no", INSTR_RED}};
    instr_table_add(table, instr_cell_integer((long long)rank),
                    instr_cell_styled(answers[candidate->answer].style,
                                      instr_cell_text(answers[candidate->answer].word)),
                    instr_cell_percent(candidate->share.share, 1, 1),
                    candidate->mix ? instr_cell_fixed(candidate->score, 3) : instr_cell_none("-"),
                    candidate->mix ? instr_cell_text(candidate->mix) : instr_cell_none("-"));
    add_prediction(table, candidate, &report->target);
    instr_table_add(table, instr_cell_styled(INSTR_BOLD, instr_cell_text(candidate->name)));
    add_reason(table, candidate);
}

static void print_verdict(const struct report *report, const struct verdict *verdict)
{
    enum { FIRST_PREDICTED = 5, LAST_PREDICTED = 11 };
    struct instr_column columns[] = {
        {.title = "#"},
        {"move it", .layout = INSTR_LEFT},
        {.title = "share"},
        {.title = "score"},
        {"mix", .layout = INSTR_LEFT},
        [FIRST_PREDICTED] = {.title = "host"},
        {.title = "alone"},
        {.title = "overlap"},
        {.title = "resident"},
        {.title = "program"},
        {.title = "break-even"},
        [LAST_PREDICTED] = {.title = "fits"},
        {"candidate", INSTR_NAME, .least = LEAST_CANDIDATE},
    };
    struct instr_table table = {INSTR_COLUMNS(columns), .indent = 1};
    size_t shown = 0;
    bool has_predictions = false;
    for (size_t i = 0; i < verdict->candidates.count; i++) {
        if (!report_shows(report, verdict, i))
            continue;
        shown++;
        has_predictions = has_predictions || candidate_is_predicted(&verdict->candidates.items[i]);
        add_candidate(&table, report, &verdict->candidates.items[i], i + 1);
    }
    for (size_t i = FIRST_PREDICTED; !has_predictions && i <= LAST_PREDICTED; i++)
        columns[i].title = NULL;

    print_question("Verdict", "is it worth moving to the target ");
    instr_print(stdout, INSTR_PLAIN, "%s?", report->target.name);
    putchar('\n');
    if (shown == 0) {
        printf("No routine computes for %g%% of the time.\n", 100 * report->threshold);
        return;
    }
    if (has_predictions)
        instr_print_paragraph(
            stdout, "Factors are against the measured time. `host` is what the host's cores "
                    "could reach. To pay, `alone` must be twice that, as it is from the "
                    "break-even on.");
    instr_table_print(&table, stdout);
    if (shown < verdict->candidates.count)
        printf("%zu more are left out; see --top.\n", verdict->candidates.count - shown);
    if (verdict->share > 0) {
        putchar('\n');
        instr_print_paragraph(stdout,
                              "Moving what is recommended, %.1f%% of the time, would make the "
                              "program %s as fast; %s with overlap.",
                              100 * verdict->share, verdict_factor_text(verdict->speedup).text,
                              verdict_factor_text(verdict->overlapped_speedup).text);
    }
}

static void print_rankings(const struct report *report)
{
    size_t inputs = report->inputs.count;
    struct instr_column *columns = instr_alloc(inputs + 2, sizeof *columns);
    for (size_t i = 0; i <= inputs; i++)
        columns[i].title = "";
    columns[inputs + 1] = (struct instr_column){"", .layout = INSTR_NAME};
    struct instr_table table = {columns, inputs + 2, .indent = 2};
    instr_vec_each (ranking, &report->rankings) {
        for (size_t i = 0; i < inputs; i++)
            instr_table_add(&table, ranking->ranks[i]
                                        ? instr_cell_integer((long long)ranking->ranks[i])
                                        : instr_cell_none("-"));
        instr_table_add(
            &table,
            instr_cell_styled(INSTR_YELLOW, instr_cell_text(ranking->changes ? "changes" : "")),
            instr_cell_text(ranking->candidate->name));
    }
    print_question("Rank by input", "in the order of the results above\n");
    instr_table_print(&table, stdout);
    free(columns);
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
            instr_print_paragraph(stdout, "%s", *note);
    }
    if (report->rankings.count)
        print_rankings(report);
}
