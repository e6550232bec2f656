#include "cube/roofline.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct machine machine;
    if (machine_parse(&machine, "fuzz", data, size, NULL) < 0)
        return 0;
    /* What was accepted can be written again. */
    json_t *json = machine_to_json(&machine);
    if (!json)
        abort();
    json_decref(json);
    return 0;
}
