/* Says early if the analysis will need more memory than there is, from what is scanned so far. */
#pragma once

#include "analyzer/model.h"

struct forecast {
    const struct analysis *analysis;
    double events; /* that are held here, as the trace declares them */
    _Atomic uint64_t scanned, bytes;
};

struct forecast forecast_new(const struct analysis *analysis);

/** After the scan of one process. Threads may call it at once. */
void forecast_add(struct forecast *forecast, uint32_t index);
