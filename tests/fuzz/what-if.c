/* Any text as the argument of --what-if, and as the names of regions, a line each. The description
 * that a finding gives of a call path must name that path. */
#include "analyzer/explain/what_if.h"

enum { PATHS = 6, MAX_INPUT = 1000 };

static void check_argument(const char *text, const struct analysis *analysis)
{
    struct what_if what_if;
    struct instr_error err;
    if (what_if_parse(&what_if, text, &err) == 0) {
        what_if_check(&what_if, analysis, &err);
        free(what_if_text(&what_if));
    }
    free(what_if.region);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text =
        instr_strndup(size > 0 ? (const char *)data : "", size < MAX_INPUT ? size : MAX_INPUT);
    char *rest = text;
    const char *argument = strsep(&rest, "\n");

    struct instr_trace_region regions[PATHS];
    struct instr_trace_callsite sites[] = {{"app.c", 1}, {"app.c", 2}};
    struct instr_trace trace = {.regions = regions, .region_count = PATHS, .callsites = sites};
    struct analysis analysis = {.trace = &trace};
    for (uint32_t i = 0; i < PATHS; i++) {
        regions[i] = (struct instr_trace_region){.name = rest ? strsep(&rest, "\n") : "f"};
        struct call_path path = {.parent = i > 0 ? i / 2 : NONE, .region = i, .site = i % 2};
        instr_vec_push(&analysis.tree, path);
    }

    analysis_label_regions(&analysis);
    check_argument(argument, &analysis);
    for (uint32_t i = 0; i < PATHS; i++) {
        char *region = what_if_region(&analysis, i);
        if (!what_if_names(region, &analysis, i))
            abort();
        free(region);
    }
    for (uint32_t i = 0; i < PATHS; i++)
        free(analysis.labels[i]);
    free((void *)analysis.labels);
    instr_vec_free(&analysis.tree);
    free(text);
    return 0;
}
