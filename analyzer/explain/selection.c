/* The REGION of a what-if: names joined by ';', which the end of a call path must fit. */
#include "analyzer/explain/what_if.h"

#include "common/suggest.h"
#include "symbols/shorten.h"

#include <ctype.h>

/* Each step of a description costs a pass over the tree, and in deep recursion tells little. */
enum { MOST_STEPS = 8 };

static uint32_t call_line(const struct analysis *analysis, uint32_t path)
{
    uint32_t site = analysis->tree.items[path].site;
    return site == NONE ? 0 : analysis->trace->callsites[site].line;
}

static bool equals(const char *typed, size_t length, const char *name, size_t name_length)
{
    return length == name_length && memcmp(typed, name, length) == 0;
}

/* Takes over `name`. */
static bool equals_made(const char *typed, size_t length, char *name)
{
    bool is_equal = equals(typed, length, name, strlen(name));
    free(name);
    return is_equal;
}

/* A name may be demangled, shortened or as the findings spell it. A construct's may lack its place.
 */
static bool name_fits(const char *typed, size_t length, const char *name, const char *label)
{
    const char *place = strstr(name, " @");
    if (equals(typed, length, name, strlen(name)) || equals(typed, length, label, strlen(label)) ||
        (place && equals(typed, length, name, place - name)))
        return true;
    /* Shortening is slow, and a tree may be large. */
    size_t word = length;
    while (word > 0 && isalnum((unsigned char)typed[word - 1]))
        word--;
    if (strpbrk(name, "(<") ? !memmem(name, strlen(name), typed + word, length - word)
                            : strcmp(name, label) == 0)
        return false;
    return equals_made(typed, length, name_shorten(name, strlen(name))) ||
           equals_made(typed, length, name_demangle(name));
}

/* NAME@LINE picks one call site. */
static bool step_fits(const char *typed, size_t length, const struct analysis *analysis,
                      uint32_t path)
{
    const char *name = analysis_path_name(analysis, path), *at = memrchr(typed, '@', length);
    const char *label = analysis_path_label(analysis, path);
    if (name_fits(typed, length, name, label))
        return true;
    char *end;
    return at && strtoul(at + 1, &end, 10) == call_line(analysis, path) && end == typed + length &&
           name_fits(typed, at - typed, name, label);
}

static size_t count_separators(const char *name)
{
    size_t count = 0;
    for (; (name = strchr(name, ';')); name++)
        count++;
    return count;
}

/* A name may hold some ';' too, so the last step may begin before any of that many. */
static bool steps_fit(const char *region, size_t length, const struct analysis *analysis,
                      uint32_t path)
{
    if (path == NONE)
        return false;
    size_t inner = count_separators(analysis_path_name(analysis, path)) +
                   count_separators(analysis_path_label(analysis, path));
    const char *separator = region + length;
    for (size_t i = 0; i <= inner && separator; i++) {
        separator = memrchr(region, ';', separator - region);
        const char *step = separator ? separator + 1 : region;
        if (step_fits(step, region + length - step, analysis, path) &&
            (!separator ||
             steps_fit(region, separator - region, analysis, analysis->tree.items[path].parent)))
            return true;
    }
    return false;
}

bool what_if_names(const char *region, const struct analysis *analysis, uint32_t path)
{
    return steps_fit(region, strlen(region), analysis, path);
}

/* A description of one call path, and how many others it fits too. */
struct description {
    char *text;
    size_t others;
};

/* Takes over `text`, and keeps it if it fits `path`, and fewer others. */
static void consider(struct description *best, const struct analysis *analysis, uint32_t path,
                     char *text)
{
    size_t others = 0;
    for (uint32_t i = 0; i < analysis->tree.count; i++)
        others += i != path && what_if_names(text, analysis, i);
    if (!what_if_names(text, analysis, path))
        others = SIZE_MAX;
    if (best->text && others >= best->others) {
        free(text);
        return;
    }
    free(best->text);
    *best = (struct description){text, others};
}

char *what_if_region(const struct analysis *analysis, uint32_t path)
{
    /* Each caller is added in turn, and each line only where it tells paths apart. */
    struct description best = {NULL, 1};
    char *below = instr_strdup("");
    uint32_t at = path;
    for (int steps = 0; at != NONE && best.others > 0 && steps < MOST_STEPS; steps++) {
        const char *label = analysis_path_label(analysis, at);
        struct description step = {NULL, 0};
        consider(&step, analysis, path, instr_format("%s%s", label, below));
        consider(&step, analysis, path,
                 instr_format("%s@%u%s", label, call_line(analysis, at), below));
        free(below);
        below = instr_format(";%s", step.text);
        consider(&best, analysis, path, step.text);
        at = analysis->tree.items[at].parent;
    }
    free(below);
    return best.text;
}

/* The label of a throttled region that one of the steps names, or NULL. */
static const char *find_throttled(const char *region, const struct analysis *analysis)
{
    for (const char *step = region;; step++) {
        size_t length = strcspn(step, ";");
        const char *at = memrchr(step, '@', length);
        for (uint32_t i = 0; i < analysis->trace->region_count; i++) {
            const char *name = analysis->trace->regions[i].name, *label = analysis->labels[i];
            if (analysis->trace->regions[i].throttled &&
                (name_fits(step, length, name, label) ||
                 (at && name_fits(step, at - step, name, label))))
                return label;
        }
        if (!*(step += length))
            return NULL;
    }
}

/* Names are offered as the findings spell them. The trace knows only that there was a filter. */
static int fail_with_nearest(const char *region, const struct analysis *analysis,
                             struct instr_error *err)
{
    const char *separator = strrchr(region, ';');
    struct instr_suggestion suggestion = {.typed = separator ? separator + 1 : region};
    for (uint32_t i = 0; i < analysis->tree.count; i++)
        instr_suggest(&suggestion, analysis_path_label(analysis, i));
    const char *settings = instr_trace_metadata(analysis->trace, INSTR_META_SETTINGS);
    if (settings && strstr(settings, "INSTR_FILTER="))
        return instr_fail(err, analysis->trace->anchor, 0,
                          "no region '%s' was recorded. If the run's INSTR_FILTER left it out, its "
                          "time counts as its callers': name one of those, or run without the "
                          "filter%s",
                          region, instr_suggestion_text(&suggestion));
    return instr_fail(err, analysis->trace->anchor, 0, "no region '%s' was entered%s", region,
                      instr_suggestion_text(&suggestion));
}

int what_if_check(const struct what_if *what_if, const struct analysis *analysis,
                  struct instr_error *err)
{
    if (!what_if->region)
        return 0;
    for (uint32_t i = 0; i < analysis->tree.count; i++) {
        if (what_if_names(what_if->region, analysis, i))
            return 0;
    }
    const char *throttled = find_throttled(what_if->region, analysis);
    if (throttled)
        return instr_fail(err, analysis->trace->anchor, 0,
                          "'%s' was throttled as frequent and short, so its time counts as its "
                          "callers'. For a prediction, name a caller, or run again with "
                          "INSTR_THROTTLE=off",
                          throttled);
    return fail_with_nearest(what_if->region, analysis, err);
}
