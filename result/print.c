#include "result/print.h"

#include "common/alloc.h"
#include "common/terminal.h"
#include "common/text.h"
#include "symbols/shorten.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_STEP = 48, LONGEST_PATH = 6 };

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static double number_of(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

/* In a pipe each statement keeps to one line, for grep. Names from a trace control no terminal. */
static void print_statement(FILE *out, const char *prefix, const char *text, enum instr_style style)
{
    char *clean = instr_strdup(text);
    for (char *at = clean; *at; at++)
        *at = (unsigned char)*at < ' ' || *at == 0x7f ? '?' : *at;
    fprintf(out, "%s%s", instr_style(out, style), prefix);
    if (isatty(fileno(out)))
        instr_print_wrapped(out, clean, (int)strlen(prefix), instr_terminal_width(out));
    else
        fprintf(out, "%s\n", clean);
    fputs(instr_style(out, INSTR_PLAIN), out);
    free(clean);
}

static void print_summary(FILE *out, const json_t *summary)
{
    int ranks = (int)number_of(summary, "ranks"), threads = (int)number_of(summary, "threads");
    struct instr_text text = {0};
    instr_text_printf(&text, "%s: %s on ", text_of(summary, "program"),
                      instr_seconds_text(number_of(summary, "wall_time")).text);
    if (ranks > 1)
        instr_text_printf(&text, "%d ranks%s", ranks, threads > ranks ? ", " : "");
    if (threads > ranks || ranks <= 1)
        instr_text_printf(&text, "%d thread%s", threads, threads == 1 ? "" : "s");
    instr_text_printf(&text, ", %s events", instr_count_text(number_of(summary, "events")).text);
    if (json_is_true(json_object_get(summary, "partial")))
        instr_text_add(&text, " (partial result: see the warnings)");
    print_statement(out, "", text.data, INSTR_BOLD);
    instr_text_free(&text);
}

/* One line for each efficiency that has factors. */
static void print_efficiencies(FILE *out, const json_t *efficiencies)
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
            exceeds_one |= number_of(factor, "value") >= 1.005;
            bool splits_by_model = instr_ends_with(text_of(factor, "name"), "_parallel");
            if (!splits_by_model)
                instr_text_printf(&text, "%s%s %.0f%%", text.length ? " × " : "",
                                  text_of(factor, "title"), 100 * number_of(factor, "value"));
        }
        if (exceeds_one)
            instr_text_add(&text, " (over 100%: threads offset what the ranks lose)");
        if (text.length > 0)
            fprintf(out, "%s %.0f%% = %s\n", text_of(whole, "title"),
                    100 * number_of(whole, "value"), text.data);
        instr_text_free(&text);
    }
}

static void print_callpath(FILE *out, const char *callpath)
{
    size_t steps = 1;
    for (const char *at = callpath; (at = strchr(at, ';')); at++)
        steps++;
    struct instr_text text = {0};
    instr_text_add(&text, steps > LONGEST_PATH ? "... > " : "");
    for (const char *at = callpath; steps > 0; steps--) {
        size_t length = strcspn(at, ";");
        char *name = name_shorten(at, length);
        if (steps <= LONGEST_PATH)
            instr_text_printf(&text, "%.*s%s%s", LONGEST_STEP, name,
                              strlen(name) > LONGEST_STEP ? "..." : "", steps > 1 ? " > " : "");
        free(name);
        at += length + (steps > 1);
    }
    print_statement(out, "   Path: ", text.data, INSTR_DIM);
    instr_text_free(&text);
}

static void print_finding(FILE *out, size_t number, const json_t *finding)
{
    char prefix[32];
    snprintf(prefix, sizeof prefix, "%zu. ", number);
    print_statement(out, prefix, text_of(finding, "text"), INSTR_BOLD);
    const char *cause = text_of(json_object_get(finding, "cause"), "text");
    const char *gain = text_of(json_object_get(finding, "gain"), "text");
    if (*cause)
        print_statement(out, "   Cause: ", cause, INSTR_PLAIN);
    if (*gain)
        print_statement(out, "   ", gain, INSTR_GREEN);
    if (*text_of(finding, "advice"))
        print_statement(out, "   Try: ", text_of(finding, "advice"), INSTR_PLAIN);
    print_callpath(out, text_of(finding, "callpath"));
    fputc('\n', out);
}

static void print_hotspots(FILE *out, const json_t *hotspots)
{
    size_t index;
    const json_t *hotspot;
    json_array_foreach(hotspots, index, hotspot) print_statement(
        out, index == 0 ? "Computing: " : "           ", text_of(hotspot, "text"), INSTR_PLAIN);
    if (json_array_size(hotspots) > 0)
        fputc('\n', out);
}

static void print_prediction(FILE *out, const json_t *prediction)
{
    double share = number_of(prediction, "share");
    char *text =
        instr_format("%s: the run would take %s, %.1f%% %s.", text_of(prediction, "what_if"),
                     instr_seconds_text(number_of(prediction, "wall_time")).text,
                     100 * (share < 0 ? -share : share), share < 0 ? "more" : "less");
    print_statement(out, "What if ", text, INSTR_BOLD);
    free(text);
}

void print_report(FILE *out, const json_t *report)
{
    const json_t *summary = json_object_get(report, "summary"), *item;
    print_summary(out, summary);
    print_efficiencies(out, json_object_get(report, "efficiencies"));
    fputc('\n', out);

    size_t index;
    json_array_foreach(json_object_get(report, "findings"), index, item)
        print_finding(out, index + 1, item);
    if (json_is_true(json_object_get(summary, "healthy"))) {
        print_statement(
            out, "",
            "This run is healthy: it loses little time to waiting, communication or idle threads.",
            INSTR_GREEN);
        fputc('\n', out);
    } else if (json_array_size(json_object_get(report, "findings")) == 0) {
        fputs("No single loss stands out.\n\n", out);
    }
    print_hotspots(out, json_object_get(report, "hotspots"));

    const json_t *predictions = json_object_get(report, "predictions");
    const json_t *notes = json_object_get(report, "notes");
    json_array_foreach(predictions, index, item) print_prediction(out, item);
    json_array_foreach(notes, index, item)
    {
        bool is_warning = strcmp(text_of(item, "level"), "warning") == 0;
        print_statement(out, is_warning ? "Warning: " : "Note: ", text_of(item, "text"),
                        is_warning ? INSTR_YELLOW : INSTR_PLAIN);
    }
    if (json_array_size(predictions) + json_array_size(notes) > 0)
        fputc('\n', out);
}
