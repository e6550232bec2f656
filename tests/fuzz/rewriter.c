/* Rewrites the input as each language, raw and preprocessed. */
#include "instrumenter/rewriter/rewrite.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void check(const char *text, size_t size, const struct instr_rewrite_options *options)
{
    struct instr_rewrite_result result;
    if (instr_rewrite(text, size, options, &result, NULL) < 0)
        return;
    if (result.text[result.size] != '\0')
        abort();
    if (!result.changed && (result.size != size || memcmp(result.text, text, size) != 0))
        abort();
    instr_rewrite_result_free(&result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Keeps Fortran's INCLUDE from opening whatever files the input names. */
    for (size_t at = 0; at + 1 < size; at++)
        if ((data[at] == '\'' || data[at] == '"') && data[at + 1] == '/')
            return -1;

    struct instr_rewrite_options options = {
        .path = "/nonexistent/input",
        .directory = "/",
        .preprocessed = size % 2,
        .fixed_line_length = size % 3 ? 0 : -1,
    };
    for (; options.language <= INSTR_REWRITE_FORTRAN_FREE; options.language++)
        check((const char *)data, size, &options);
    return 0;
}
