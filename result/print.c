#include "result/print.h"

#include "common/json.h"
#include "common/text.h"
#include "result/path_lines.h"

#include <unistd.h>

enum { SECTION_MARGIN = 2 };

struct printer {
    FILE *out;
    int margin;
};

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = instr_json_text_at(object, key);
    return text ? text : "";
}

/* In a pipe each statement keeps to one line, for grep. Names from a trace control no terminal. */
static void print_statement(struct printer to, const char *prefix, const char *text,
                            enum instr_style style)
{
    char *clean = instr_printable(text);
    fprintf(to.out, "%s%*s%s", instr_style(to.out, style), to.margin, "", prefix);
    int indent = to.margin + (int)strlen(prefix);
    if (isatty(fileno(to.out)))
        instr_print_wrapped(to.out, clean, indent, instr_terminal_width(to.out));
    else
        fprintf(to.out, "%s\n", clean);
    fputs(instr_style(to.out, INSTR_PLAIN), to.out);
    free(clean);
}

static void print_summary(struct printer to, const json_t *summary, const json_t *part)
{
    int ranks = (int)instr_json_number_at(summary, "ranks"),
        threads = (int)instr_json_number_at(summary, "threads");
    struct instr_text text = {0};
    instr_text_printf(&text, "%s%s%s: %s on ", text_of(summary, "program"), part ? ", only " : "",
                      text_of(part, "text"),
                      instr_seconds_text(instr_json_number_at(summary, "wall_time")).text);
    if (ranks > 1)
        instr_text_printf(&text, "%d ranks%s", ranks, threads > ranks ? ", " : "");
    if (threads > ranks || ranks <= 1)
        instr_text_printf(&text, "%d thread%s", threads, threads == 1 ? "" : "s");
    if (json_object_get(summary, "events") && !part)
        instr_text_printf(&text, ", %s events",
                          instr_count_text(instr_json_number_at(summary, "events")).text);
    if (instr_json_flag_at(summary, "partial"))
        instr_text_add(&text, " (partial result: see the warnings)");
    print_statement(to, "", text.data, INSTR_BOLD);
    instr_text_free(&text);
}

static void print_loop(struct printer to, const json_t *loop, bool is_of_part)
{
    double count = instr_json_number_at(loop, "steps"),
           length = instr_json_number_at(loop, "steps_time");
    if (!loop || is_of_part)
        return;
    if (count == 0) {
        print_statement(to, "", "No main loop was found.", INSTR_PLAIN);
        return;
    }
    struct instr_text text = {0};
    instr_text_printf(&text, "%.0f step%s in %s", count, count == 1 ? "" : "s",
                      instr_seconds_text(length).text);
    if (count > 1)
        instr_text_printf(&text, ", %s each on average", instr_seconds_text(length / count).text);
    const json_t *parallel = json_array_get(json_object_get(loop, "efficiencies"), 0);
    if (parallel)
        instr_text_printf(&text, ", at %.0f%% parallel efficiency",
                          100 * instr_json_number_at(parallel, "value"));
    instr_text_printf(&text, "; set-up %s, end %s",
                      instr_seconds_text(instr_json_number_at(loop, "setup_time")).text,
                      instr_seconds_text(instr_json_number_at(loop, "end_time")).text);
    print_statement(to, "", text.data, INSTR_PLAIN);
    instr_text_free(&text);
}

void print_steps(FILE *out, const json_t *report, bool as_csv)
{
    static const struct instr_column columns[] = {{"Step", .key = "step"},
                                                  {"Begin", .key = "begin"},
                                                  {"Time", .key = "seconds"},
                                                  {"Waiting", .key = "waiting"},
                                                  {"Efficiency", .key = "efficiency"},
                                                  {"Busiest rank", .key = "busiest_rank"}};
    const json_t *steps = json_object_get(report, "steps");
    struct instr_table table = {INSTR_COLUMNS(columns)};
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        instr_table_add(
            &table, instr_cell_integer(json_integer_value(json_object_get(step, "step"))),
            instr_cell_seconds(instr_json_number_at(step, "begin")),
            instr_cell_seconds(instr_json_number_at(step, "seconds")),
            instr_cell_seconds(instr_json_number_at(step, "waiting")),
            instr_cell_percent(instr_json_number_at(step, "efficiency"), 1, 1),
            instr_cell_integer(json_integer_value(json_object_get(step, "busiest_rank"))));
    }
    if (as_csv) {
        instr_table_print_csv(&table, out);
    } else if (json_array_size(steps) > 0) {
        instr_table_print(&table, out);
        fputc('\n', out);
    } else if (steps && instr_json_number_at(json_object_get(report, "loop"), "steps") > 0) {
        fputs("No step is listed, since none was traced whole.\n\n", out);
    }
}

/* One line for each efficiency that has factors. */
static void print_efficiencies(FILE *out, const json_t *efficiencies, bool is_partial)
{
    size_t index, other;
    const json_t *whole, *factor;
    json_array_foreach(efficiencies, index, whole)
    {
        struct instr_text text = {0};
        bool exceeds_one = false;
        json_array_foreach(efficiencies, other, factor)
        {
            if (strcmp(text_of(factor, "parent"), text_of(whole, "name")) != 0)
                continue;
            exceeds_one |= instr_json_number_at(factor, "value") >= 1.005;
            bool splits_by_model = instr_ends_with(text_of(factor, "name"), "_parallel");
            if (!splits_by_model)
                instr_text_printf(&text, "%s%s %.0f%%", text.length ? " × " : "",
                                  text_of(factor, "title"),
                                  100 * instr_json_number_at(factor, "value"));
        }
        if (exceeds_one)
            instr_text_add(&text, " (over 100%: threads offset what the ranks lose)");
        if (text.length > 0)
            fprintf(out, "%s %.0f%% = %s%s\n", text_of(whole, "title"),
                    100 * instr_json_number_at(whole, "value"), text.data,
                    is_partial ? " (of the recorded part)" : "");
        instr_text_free(&text);
    }
}

/* How many efficiencies lie above this one. Parents come first in the list. */
static unsigned efficiency_depth(const json_t *list, size_t index)
{
    unsigned depth = 0;
    for (const json_t *below = json_array_get(list, index); index-- > 0;) {
        const json_t *above = json_array_get(list, index);
        if (instr_json_has_text(above, "name", instr_json_text_at(below, "parent"))) {
            below = above;
            depth++;
        }
    }
    return depth;
}

static void print_efficiency_tree(struct printer to, const json_t *list)
{
    static const struct instr_column columns[] = {{.title = ""}, {"", .layout = INSTR_LEFT}};
    struct instr_table table = {INSTR_COLUMNS(columns), .indent = to.margin};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *value = json_object_get(json_array_get(list, i), "value");
        const char *title = instr_json_text_at(json_array_get(list, i), "title");
        if (title && json_is_number(value))
            instr_table_add(&table, instr_cell_percent(json_number_value(value), 1, 1),
                            instr_cell_node(efficiency_depth(list, i), title, NULL));
    }
    instr_table_print(&table, to.out);
}

static void print_files(struct printer to, const json_t *files)
{
    static const struct instr_column columns[] = {{.title = "Time"},
                                                  {.title = "Calls"},
                                                  {.title = "Read"},
                                                  {.title = "Written"},
                                                  {"File", .layout = INSTR_LEFT}};
    struct instr_table table = {INSTR_COLUMNS(columns), .indent = to.margin};
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *file = json_array_get(files, i);
        double others = instr_json_number_at(file, "count") - 1;
        instr_table_add(&table, instr_cell_seconds(instr_json_number_at(file, "seconds")),
                        instr_cell_count(instr_json_number_at(file, "calls")),
                        instr_cell_bytes(instr_json_number_at(file, "bytes_read")),
                        instr_cell_bytes(instr_json_number_at(file, "bytes_written")),
                        others > 0 ? instr_cell_format("%s and %s more", text_of(file, "path"),
                                                       instr_count_text(others).text)
                                   : instr_cell_text(text_of(file, "path")));
    }
    if (json_array_size(files) > 0)
        instr_table_print(&table, to.out);
}

/* Takes over `text`, which may be NULL. */
static void print_path(struct printer to, const char *prefix, char *text)
{
    if (text)
        print_statement(to, prefix, text, INSTR_DIM);
    free(text);
}

static void print_when(struct printer to, const json_t *finding)
{
    const char *when = instr_json_has_text(finding, "stage", "set-up")
                           ? "In the set-up, before the steps."
                       : instr_json_has_text(finding, "stage", "end")
                           ? "At the end, after the steps."
                           : text_of(json_object_get(finding, "trend"), "text");
    if (*when)
        print_statement(to, "   When: ", when, INSTR_PLAIN);
}

static void print_finding(struct printer to, const json_t *findings, size_t index)
{
    const json_t *finding = json_array_get(findings, index);
    char prefix[32];
    snprintf(prefix, sizeof prefix, "%zu. ", index + 1);
    print_statement(to, prefix, text_of(finding, "text"), INSTR_BOLD);
    const char *cause = text_of(json_object_get(finding, "cause"), "text");
    const char *gain = text_of(json_object_get(finding, "gain"), "text");
    if (*cause)
        print_statement(to, "   Cause: ", cause, INSTR_PLAIN);
    print_path(to, "     Via: ", path_line_of_cause(findings, index));
    print_when(to, finding);
    if (*gain)
        print_statement(to, "   ", gain, INSTR_GREEN);
    if (*text_of(finding, "advice"))
        print_statement(to, "   Try: ", text_of(finding, "advice"), INSTR_PLAIN);
    print_path(to, "   Path: ", path_line_of_finding(findings, index));
}

static void print_findings(struct printer to, const json_t *findings)
{
    for (size_t i = 0; i < json_array_size(findings); i++) {
        fputs(i > 0 ? "\n" : "", to.out);
        print_finding(to, findings, i);
    }
}

static void print_hotspots(struct printer to, const json_t *hotspots, const char *first,
                           const char *later)
{
    for (size_t i = 0; i < json_array_size(hotspots); i++)
        print_statement(to, i == 0 ? first : later, text_of(json_array_get(hotspots, i), "text"),
                        INSTR_PLAIN);
}

static void print_notes(struct printer to, const json_t *notes, const char *warning,
                        const char *other)
{
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const json_t *note = json_array_get(notes, i);
        bool is_warning = instr_json_has_text(note, "level", "warning");
        print_statement(to, is_warning ? warning : other, text_of(note, "text"),
                        is_warning ? INSTR_YELLOW : INSTR_PLAIN);
    }
}

static void print_prediction(struct printer to, const json_t *prediction, bool is_of_part)
{
    double share = instr_json_number_at(prediction, "share");
    char *text =
        instr_format("%s: %s would take %s, %.1f%% %s.", text_of(prediction, "what_if"),
                     is_of_part ? "this part" : "the run",
                     instr_seconds_text(instr_json_number_at(prediction, "wall_time")).text,
                     100 * (share < 0 ? -share : share), share < 0 ? "more" : "less");
    print_statement(to, "What if ", text, INSTR_BOLD);
    free(text);
}

void print_report(FILE *out, const json_t *report)
{
    struct printer to = {out, 0};
    const json_t *summary = json_object_get(report, "summary");
    const json_t *part = json_object_get(report, "part");
    print_summary(to, summary, part);
    print_loop(to, json_object_get(report, "loop"), part != NULL);
    print_efficiencies(out, json_object_get(report, "efficiencies"),
                       instr_json_flag_at(summary, "partial"));
    fputc('\n', out);

    const json_t *findings = json_object_get(report, "findings");
    print_findings(to, findings);
    fputs(json_array_size(findings) > 0 ? "\n" : "", out);
    if (instr_json_flag_at(summary, "healthy")) {
        print_statement(
            to, "",
            "This run is healthy: it loses little time to waiting, communication or idle threads.",
            INSTR_GREEN);
        fputc('\n', out);
    } else if (json_array_size(findings) == 0) {
        fputs("No single loss stands out.\n\n", out);
    }
    const json_t *hotspots = json_object_get(report, "hotspots");
    print_hotspots(to, hotspots, "Computing: ", "           ");
    fputs(json_array_size(hotspots) > 0 ? "\n" : "", out);

    print_steps(out, report, false);

    const json_t *predictions = json_object_get(report, "predictions");
    const json_t *notes = json_object_get(report, "notes");
    for (size_t i = 0; i < json_array_size(predictions); i++)
        print_prediction(to, json_array_get(predictions, i), part != NULL);
    print_notes(to, notes, "Warning: ", "Note: ");
    if (json_array_size(predictions) + json_array_size(notes) > 0)
        fputc('\n', out);
}

/* Returns the list under `key`, after its heading unless it is empty. */
static const json_t *open_section(FILE *out, const char *title, const json_t *report,
                                  const char *key)
{
    const json_t *list = json_object_get(report, key);
    if (json_array_size(list) > 0)
        instr_print_heading(out, "%s", title);
    return list;
}

void print_report_sections(FILE *out, const json_t *report)
{
    struct printer to = {out, SECTION_MARGIN};
    const json_t *part = json_object_get(report, "part"), *loop = json_object_get(report, "loop");
    if (part || instr_json_number_at(loop, "steps") > 0)
        instr_print_heading(out, part ? "Part" : "Main loop");
    if (part)
        print_statement(to, "Only ", text_of(part, "text"), INSTR_PLAIN);
    else if (instr_json_number_at(loop, "steps") > 0)
        print_loop(to, loop, false);
    const json_t *findings = open_section(out, "Findings", report, "findings");
    print_findings(to, findings);
    /* Totals alone cannot show that a run is healthy. */
    const json_t *healthy = json_object_get(json_object_get(report, "summary"), "healthy");
    if (healthy && json_array_size(findings) == 0) {
        instr_print_heading(out, "Findings");
        print_statement(to, "", json_is_true(healthy) ? "None: the run is healthy." : "None.",
                        INSTR_PLAIN);
    }
    print_hotspots(to, open_section(out, "Hot spots", report, "hotspots"), " - ", " - ");
    print_files(to, open_section(out, "Files", report, "files"));
    print_efficiency_tree(to, open_section(out, "Efficiency", report, "efficiencies"));
    print_notes(to, open_section(out, "Notes", report, "notes"), " ! ", " - ");
}
