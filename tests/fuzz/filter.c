/* Any text as a filter file; and any name must match the pattern that is written for it. */
#include "common/filter.h"
#include "common/lines.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static struct instr_filter *parse(const void *text, size_t size)
{
    struct instr_lines lines;
    if (instr_lines_open_memory(&lines, "input", text, size, NULL) < 0)
        return NULL;
    struct instr_filter *filter = instr_filter_parse(&lines, NULL);
    instr_lines_close(&lines);
    return filter;
}

static void check_written_pattern(const char *name)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs("SCOREP_REGION_NAMES_BEGIN EXCLUDE\n", out);
    instr_filter_write_pattern(out, name);
    fputs("\nSCOREP_REGION_NAMES_END\n", out);
    fclose(out);
    struct instr_filter *filter = parse(text, size);
    if (!instr_filter_excludes(filter, name, NULL, NULL))
        abort();
    instr_filter_free(filter);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct instr_filter *filter = parse(data, size);
    instr_filter_excludes(filter, "mesh::refine(int) const", "_ZNK4mesh6refineEi", "/src/mesh.cpp");
    instr_filter_free(filter);

    char *name = size > 0 ? strndup((const char *)data, size < 200 ? size : 200) : NULL;
    if (name && *name)
        check_written_pattern(name);
    free(name);
    return 0;
}
