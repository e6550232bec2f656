#include "tools/offload/model/model.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct target target;
    if (target_parse(&target, "fuzz", data, size, NULL) < 0)
        return 0;
    /* What was accepted gives a usable prediction. */
    const struct call call = {.seconds = 1,
                              .operations = 1e9,
                              .parallelism = 1e3,
                              .launches = 1,
                              .in = 1e6,
                              .out = 1e6,
                              .streamed = 2e6,
                              .exponent = 1.5,
                              .fit = 0.5,
                              .threads = 1,
                              .sharers = 1};
    struct prediction prediction = model_predict(&target, &call);
    if (!(prediction.alone > 0 && isfinite(prediction.alone)))
        abort();
    return 0;
}
