/* One input as a process's table of samples, as instr.samples.json, and as machine code. */
#include "cube/samples.h"
#include "tools/offload/mix/decode.h"
#include "trace/seal/samples.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_profile(const char *text, size_t size)
{
    struct cube_samples samples;
    if (cube_samples_parse(&samples, "fuzz", text, size, NULL) < 0)
        return;
    instr_vec_each (line, &samples.lines)
        if (!samples.binaries.items[samples.functions.items[line->function].binary].path)
            abort();
    cube_samples_free(&samples);
}

static void read_table(const uint8_t *data, size_t size)
{
    struct instr_sample_sum *sum = instr_sample_sum_new();
    if (instr_sample_sum_add(sum, 0, "fuzz", data, size, NULL) == 0) {
        json_t *json = instr_sample_sum_json(sum);
        if (!json)
            abort();
        json_decref(json);
    }
    instr_sample_sum_free(sum);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_profile((const char *)data, size);
    read_table(data, size);
    char *symbol = instr_strndup((const char *)data, size);
    mix_is_transcendental(symbol);
    free(symbol);
    for (size_t at = 0; at < size;) {
        struct mix_instruction instruction = mix_decode(data + at, size - at, at);
        if (instruction.length == 0 || instruction.length > size - at ||
            instruction.class > MIX_NO_OPERATION)
            abort();
        at += instruction.length;
    }
    return 0;
}
