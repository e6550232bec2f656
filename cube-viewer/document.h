/* The self-contained page: the viewer's code, then one result's data. */
#pragma once

#include "cube/cube.h"

#include <stdio.h>

struct viewer_options {
    const char *files[2]; /* names to show; the second only for a difference */
    bool without_source;
    bool keeps_locations; /* however large the page gets */
};

/** `cube` has a metric and a location. The caller checks `out` for errors. */
void viewer_write_document(FILE *out, const struct cube *cube,
                           const struct viewer_options *options);

/** Whether `path` is a page that the function above wrote. */
bool viewer_is_document(const char *path);
