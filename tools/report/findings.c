/* The opening of a report: the run, and what the analyzer found. */
#include "tools/report/report.h"

static void print_fact(const struct instr_report *report, const char *label, const char *value)
{
    enum { LABEL_WIDTH = 12 };
    if (!value || !*value)
        return;
    printf("%-*s", LABEL_WIDTH, label);
    instr_print_wrapped(stdout, value, LABEL_WIDTH, report->width);
}

void instr_report_origin(const struct instr_report *report)
{
    static const struct {
        const char *label, *key;
    } facts[] = {
        {"Command", CUBE_ATTR_COMMAND},     {"Date", CUBE_ATTR_DATE},
        {"Hosts", CUBE_ATTR_HOSTS},         {"Compiler", CUBE_ATTR_COMPILER},
        {"Settings", CUBE_ATTR_SETTINGS},   {"Creator", CUBE_ATTR_CREATOR},
        {"Operation", CUBE_ATTR_OPERATION}, {"Operands", CUBE_ATTR_OPERANDS},
    };
    const struct cube *cube = report->cube;
    for (size_t i = 0; i < INSTR_COUNT(facts); i++)
        print_fact(report, facts[i].label, cube_attr(&cube->attrs, facts[i].key));
    char *size = instr_format("processes %u, locations %u, call paths %u", cube->process_count,
                              cube->location_count, cube->cnode_count);
    print_fact(report, "Size", size);
    free(size);
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void print_item(const struct instr_report *report, const char *mark, const char *text)
{
    if (!text)
        return;
    printf("%4s ", mark);
    instr_print_wrapped(stdout, text, 5, report->width);
}

static void print_findings(const struct instr_report *report, const json_t *root)
{
    const json_t *findings = json_object_get(root, "findings");
    instr_report_heading(report, "Findings", CUBE_NONE);
    if (json_array_size(findings) == 0)
        puts(json_is_true(json_object_get(json_object_get(root, "summary"), "healthy"))
                 ? "  None: the run is healthy."
                 : "  None.");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *cause = text_of(json_object_get(finding, "cause"), "text");
        char *labelled = cause ? instr_format("Cause: %s", cause) : NULL;
        char number[24];
        snprintf(number, sizeof number, "%zu.", i + 1);
        print_item(report, number, text_of(finding, "text"));
        print_item(report, "", labelled);
        print_item(report, "", text_of(json_object_get(finding, "gain"), "text"));
        print_item(report, "", text_of(finding, "advice"));
        free(labelled);
    }
}

/* How many efficiencies lie above this one. Parents come first in the list. */
static int efficiency_depth(const json_t *list, size_t index)
{
    const char *parent = text_of(json_array_get(list, index), "parent");
    int depth = 0;
    while (parent && index-- > 0) {
        const char *name = text_of(json_array_get(list, index), "name");
        if (name && strcmp(name, parent) == 0) {
            parent = text_of(json_array_get(list, index), "parent");
            depth++;
        }
    }
    return depth;
}

static void print_efficiencies(const struct instr_report *report, const json_t *list)
{
    if (json_array_size(list) > 0)
        instr_report_heading(report, "Efficiency", CUBE_NONE);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *value = json_object_get(json_array_get(list, i), "value");
        const char *title = text_of(json_array_get(list, i), "title");
        if (!title || !json_is_number(value))
            continue;
        printf("%7.1f%%  %*s", 100 * json_number_value(value), 2 * efficiency_depth(list, i), "");
        instr_print_name(stdout, title);
        putchar('\n');
    }
}

static void print_notes(const struct instr_report *report, const json_t *notes)
{
    if (json_array_size(notes) > 0)
        instr_report_heading(report, "Notes", CUBE_NONE);
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const json_t *note = json_array_get(notes, i);
        const char *level = text_of(note, "level");
        print_item(report, level && strcmp(level, "warning") == 0 ? "!" : "-",
                   text_of(note, "text"));
    }
}

static void print_hotspots(const struct instr_report *report, const json_t *hotspots)
{
    if (json_array_size(hotspots) > 0)
        instr_report_heading(report, "Hot spots", CUBE_NONE);
    for (size_t i = 0; i < json_array_size(hotspots); i++)
        print_item(report, "-", text_of(json_array_get(hotspots, i), "text"));
}

void instr_report_findings(const struct instr_report *report)
{
    json_t *root = instr_load_findings(report->cube);
    /* A profile has notes, but nothing has looked for findings in it. */
    if (json_array_size(json_object_get(root, "findings")) > 0 ||
        json_object_get(json_object_get(root, "summary"), "healthy"))
        print_findings(report, root);
    print_hotspots(report, json_object_get(root, "hotspots"));
    print_efficiencies(report, json_object_get(root, "efficiencies"));
    print_notes(report, json_object_get(root, "notes"));
    json_decref(root);
}
