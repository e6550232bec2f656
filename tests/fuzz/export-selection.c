/* The arguments of instr export's --from, --to and --ranks. */
#include "tools/export/selection.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = instr_strndup((const char *)data, size);
    double seconds = 0;
    if (export_parse_time(text, &seconds) && !(seconds >= 0))
        abort();
    export_ranks ranks = {0};
    export_parse_ranks(text, &ranks);
    instr_vec_each (range, &ranks) {
        if (range->first > range->last)
            abort();
    }
    instr_vec_free(&ranks);
    free(text);
    return 0;
}
