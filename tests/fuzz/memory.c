/* memory.jsonl. Whatever is read must print, in both forms. */
#include "tools/offload/memory/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *nowhere;
    if (!nowhere)
        nowhere = fopen("/dev/null", "w");
    FILE *in = size ? fmemopen((void *)data, size, "r") : NULL;
    struct footprint_run runs[2];
    if (in && nowhere && footprint_read(&runs[0], in, "input", NULL) == 0) {
        double sizes[2];
        runs[1] = runs[0];
        growth_guess_sizes(runs, 2, sizes);
        struct footprint_report report = {
            .runs = runs, .run_count = 2, .shown = runs, .is_detailed = size % 2};
        instr_vec_each (region, &runs[0].regions)
            instr_vec_push(&report.regions, region);
        footprint_print_text(&report, nowhere);
        footprint_print_json(&report, nowhere);
        instr_vec_free(&report.regions);
        footprint_free(&runs[0]);
    }
    if (in)
        fclose(in);
    return 0;
}
