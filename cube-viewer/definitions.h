/* A result's definitions as JSON. page/model/result.js describes each key. */
#pragma once

#include "cube-viewer/rows.h"

/** Returns all but "files" and "members", and stores the values in `rows`. */
json_t *viewer_definitions(const struct cube *cube, struct viewer_rows *rows);
