/* The report as tables. */
#include "tools/scaling/study.h"

#include "common/path.h"
#include "common/text.h"

static const struct instr_column size_columns[] = {
    {"Ranks", .key = "ranks"},
    {"Threads", .key = "threads"},
    {"Runs", .key = "runs"},
    {"Time", .key = "seconds"},
    {"Speed-up", .key = "speedup"},
    {"Global", .key = "global"},
    {"Parallel", .key = "parallel"},
    {"Balance", .key = "load_balance"},
    {"Comm.", .key = "communication"},
    {"Serial.", .key = "serialisation"},
    {"Transfer", .key = "transfer"},
    {"Comp.", .key = "computation_scalability"},
    {NULL, .key = "low"},
    {NULL, .key = "high"},
};

enum { FIRST_EFFICIENCY = 5, EFFICIENCIES = 7 };

static struct instr_cell integer_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return value ? instr_cell_integer(json_integer_value(value)) : instr_cell_none("");
}

static struct instr_cell seconds_at(const json_t *object, const char *key)
{
    return instr_cell_seconds(instr_json_number_at(object, key));
}

/* A projection is a size without runs. */
static void add_size(struct instr_table *table, const json_t *size)
{
    size_t runs = json_array_size(json_object_get(size, "files"));
    double speedup = instr_json_number_at(size, "speedup");
    instr_table_add(table, integer_at(size, "ranks"), integer_at(size, "threads"),
                    instr_cell_integer((long long)runs), seconds_at(size, "seconds"),
                    runs ? instr_cell_real(speedup, "%.2f", speedup) : instr_cell_none(""));
    for (size_t i = FIRST_EFFICIENCY; i < FIRST_EFFICIENCY + EFFICIENCIES; i++) {
        const json_t *value = json_object_get(size, size_columns[i].key);
        instr_table_add(table, json_is_number(value)
                                   ? instr_cell_percent(json_number_value(value), 1, 0)
                                   : instr_cell_none("-"));
    }
    instr_table_add(table, seconds_at(size, runs ? "shortest" : "low"),
                    seconds_at(size, runs ? "longest" : "high"));
}

static struct instr_table sizes_table(const json_t *report)
{
    struct instr_table table = {INSTR_COLUMNS(size_columns)};
    const json_t *sizes = json_object_get(report, "sizes");
    for (size_t i = 0; i < json_array_size(sizes); i++)
        add_size(&table, json_array_get(sizes, i));
    return table;
}

static struct instr_cell place_cell(const json_t *loss)
{
    const json_t *labels = json_object_get(loss, "labels");
    struct instr_text text = {0};
    for (size_t i = 0; i < json_array_size(labels); i++)
        instr_text_printf(&text, "%s%s", i ? INSTR_STEP : "",
                          json_string_value(json_array_get(labels, i)));
    if (json_object_get(loss, "file") && json_object_get(loss, "line"))
        instr_text_printf(&text, " at %s:%.0f", instr_path_base(instr_json_text_at(loss, "file")),
                          instr_json_number_at(loss, "line"));
    return instr_cell_take(text.data);
}

static struct instr_table losses_table(const json_t *report)
{
    static const struct instr_column columns[] = {
        {NULL, .key = "callpath"},
        {"Loss", .key = "seconds"},
        {"Share", .key = "share"},
        {NULL, .key = "kind"},
        {"Mostly to", INSTR_LEFT, .key = NULL},
        {"Call path", INSTR_PATH, .key = NULL},
        {NULL, .key = "waiting"},
        {NULL, .key = "transfer"},
        {NULL, .key = "serial_work"},
        {NULL, .key = "more_work"},
    };
    struct instr_table table = {INSTR_COLUMNS(columns)};
    const json_t *losses = json_object_get(report, "losses");
    for (size_t i = 0; i < json_array_size(losses); i++) {
        const json_t *loss = json_array_get(losses, i);
        char *words = instr_strdup(instr_json_text_at(loss, "kind"));
        char *gap = strchr(words, '_');
        if (gap)
            *gap = ' ';
        instr_table_add(&table, instr_cell_text(instr_json_text_at(loss, "callpath")),
                        seconds_at(loss, "seconds"),
                        instr_cell_percent(instr_json_number_at(loss, "share"), 1, 0),
                        instr_cell_text(instr_json_text_at(loss, "kind")), instr_cell_take(words),
                        place_cell(loss));
        for (size_t k = INSTR_COUNT(columns) - SCALING_KINDS; k < INSTR_COUNT(columns); k++)
            instr_table_add(&table, seconds_at(json_object_get(loss, "by_kind"), columns[k].key));
        if (json_object_get(loss, "cause")) {
            char *cause = instr_format("Cause: %s", instr_json_text_at(loss, "cause"));
            instr_table_note(&table, 4, cause);
            free(cause);
        }
    }
    return table;
}

void scaling_print_csv(const json_t *report, bool of_losses, FILE *out)
{
    struct instr_table table = of_losses ? losses_table(report) : sizes_table(report);
    const json_t *projection = json_object_get(report, "projection");
    if (!of_losses && json_object_get(projection, "seconds"))
        add_size(&table, projection);
    instr_table_print_csv(&table, out);
}

static void print_projection(const json_t *projection, FILE *out)
{
    double threads = instr_json_number_at(projection, "threads");
    if (json_object_get(projection, "refusal")) {
        instr_print_paragraph(out, "No projection to %.0f threads: %s.", threads,
                              instr_json_text_at(projection, "refusal"));
        return;
    }
    instr_print_paragraph(out,
                          "Projection: %.0f threads would take about %s (%s to %s), at a global "
                          "efficiency of %.0f%%.",
                          threads,
                          instr_seconds_text(instr_json_number_at(projection, "seconds")).text,
                          instr_seconds_text(instr_json_number_at(projection, "low")).text,
                          instr_seconds_text(instr_json_number_at(projection, "high")).text,
                          100 * instr_json_number_at(projection, "global"));
}

void scaling_print(const json_t *report, FILE *out)
{
    const json_t *sizes = json_object_get(report, "sizes"),
                 *largest = json_array_get(sizes, json_array_size(sizes) - 1);
    instr_print_heading(out, "%s scaling",
                        instr_json_has_text(report, "scaling", "weak") ? "Weak" : "Strong");
    struct instr_table table = sizes_table(report);
    instr_table_print(&table, out);
    fputc('\n', out);

    bool has_losses = json_array_size(json_object_get(report, "losses")) > 0;
    instr_print_paragraph(
        out, "On %.0f threads the run takes %s, where perfect scaling would give %s. %s",
        instr_json_number_at(largest, "threads"),
        instr_seconds_text(instr_json_number_at(largest, "seconds")).text,
        instr_seconds_text(instr_json_number_at(largest, "ideal_seconds")).text,
        has_losses ? "Most is lost in:" : "No call path loses 1% of it.");
    if (has_losses) {
        table = losses_table(report);
        instr_table_print(&table, out);
    }
    fputc('\n', out);
    print_projection(json_object_get(report, "projection"), out);
    const json_t *notes = json_object_get(report, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        instr_print_paragraph(out, "Note: %s",
                              instr_json_text_at(json_array_get(notes, i), "text"));
}
