/* The REGION of a what-if: names joined by ';', which the end of a call path must fit. */
#include "analyzer/explain/what_if.h"

#include "common/keys.h"
#include "common/suggest.h"
#include "symbols/shorten.h"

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

/* A name may be shortened, and a construct's may lack its place. */
static bool name_fits(const char *typed, size_t length, const char *name)
{
    const char *place = strstr(name, " @");
    if (equals(typed, length, name, strlen(name)) ||
        (place && equals(typed, length, name, place - name)))
        return true;
    if (!strchr(name, '('))
        return false;
    char *brief = name_shorten(name, strlen(name));
    bool fits = equals(typed, length, brief, strlen(brief));
    free(brief);
    return fits;
}

/* NAME@LINE picks one call site. */
static bool step_fits(const char *typed, size_t length, const struct analysis *analysis,
                      uint32_t path)
{
    const char *name = analysis_path_name(analysis, path), *at = memrchr(typed, '@', length);
    if (name_fits(typed, length, name))
        return true;
    char *end;
    return at && strtoul(at + 1, &end, 10) == call_line(analysis, path) && end == typed + length &&
           name_fits(typed, at - typed, name);
}

/* The ';' before the last step of `region`, or NULL. A name that a user chose may hold some too. */
static const char *find_separator(const char *region, size_t length, const char *name)
{
    const char *separator = memrchr(region, ';', length);
    for (const char *at = name; separator && (at = strchr(at, ';')); at++)
        separator = memrchr(region, ';', separator - region);
    return separator;
}

bool what_if_names(const char *region, const struct analysis *analysis, uint32_t path)
{
    for (size_t length = strlen(region); path != NONE; path = analysis->tree.items[path].parent) {
        const char *separator = find_separator(region, length, analysis_path_name(analysis, path));
        const char *step = separator ? separator + 1 : region;
        if (!step_fits(step, region + length - step, analysis, path))
            return false;
        if (!separator)
            return true;
        length = separator - region;
    }
    return false;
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
        const char *name = analysis_path_name(analysis, at);
        char *brief = name_shorten(name, strlen(name));
        struct description step = {NULL, 0};
        consider(&step, analysis, path, instr_format("%s%s", brief, below));
        consider(&step, analysis, path, instr_format("%s%s", name, below));
        consider(&step, analysis, path,
                 instr_format("%s@%u%s", brief, call_line(analysis, at), below));
        free(brief);
        free(below);
        below = instr_format(";%s", step.text);
        consider(&best, analysis, path, step.text);
        at = analysis->tree.items[at].parent;
    }
    free(below);
    return best.text;
}

/* Names are offered as the findings spell them. */
static int fail_with_nearest(const char *region, const struct analysis *analysis,
                             struct instr_error *err)
{
    const char *separator = strrchr(region, ';');
    struct instr_suggestion suggestion = {.typed = separator ? separator + 1 : region};
    struct instr_keys offered = {0};
    for (uint32_t i = 0; i < analysis->tree.count; i++) {
        const char *name = analysis_path_name(analysis, i);
        char *brief = name_shorten(name, strlen(name));
        instr_suggest(&suggestion,
                      instr_keys_string(&offered, instr_keys_add_string(&offered, brief)));
        free(brief);
    }
    instr_fail(err, analysis->trace->anchor, 0, "no region '%s' was entered%s", region,
               instr_suggestion_text(&suggestion));
    instr_keys_free(&offered);
    return -1;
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
    return fail_with_nearest(what_if->region, analysis, err);
}
